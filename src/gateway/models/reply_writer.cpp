#include "reply_writer.hpp"

#include <algorithm>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/models/usage.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "glovebox/protocol/provider_error.hpp"
#include "openai_family.hpp"

namespace glovebox::gateway {
namespace {

// A name goes back to the provider with the history, and one outside these rules would be refused for ever.
std::string valid_tool_name(std::string name) {
  name.resize(std::clamp<std::size_t>(name.size(), 1, 64), '_');
  std::ranges::replace_if(
      name, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-'; }, '_');
  return name;
}

// Its code is the HTTP status that it would have had, or a word.
int status_in_stream(const Json& error) {
  if (const auto code = integer_member(error, "code"); code >= 400 && code < 600)
    return static_cast<int>(code);
  const std::string kind = string_member(error, "code") + " " + string_member(error, "type");
  if (mentions(kind, {"rate_limit", "too_many_requests"})) return 429;
  if (mentions(kind, {"overloaded", "unavailable", "slow_down"})) return 529;
  return mentions(kind, {"invalid", "image", "policy"}) ? 400 : 500;
}

}  // namespace

std::string ReplyWriter::feed(std::string_view bytes) {
  for (const SseMessage& message : decoder_.feed(bytes)) {
    if (!is_over_) take(message.data);
  }
  return std::exchange(events_, {});
}

std::string ReplyWriter::finish() {
  if (!is_over_) take_end_of_body();
  return std::exchange(events_, {});
}

void ReplyWriter::begin() {
  if (!std::exchange(has_begun_, true))
    events_ +=
        model_event("message_start", {{"message", {{"role", "assistant"}, {"usage", Json::object()}}}});
}

void ReplyWriter::add_text(const std::string& text) {
  if (text.empty()) return;
  begin();
  reply_bytes_ += text.size();
  if (!std::exchange(has_text_, true))
    events_ += model_event("content_block_start",
                           {{"index", 0}, {"content_block", {{"type", "text"}, {"text", ""}}}});
  events_ +=
      model_event("content_block_delta", {{"index", 0}, {"delta", {{"type", "text_delta"}, {"text", text}}}});
}

void ReplyWriter::add_refusal(const std::string& words) {
  refusal_ += words;
  hold(words.size());
}

void ReplyWriter::hold(std::size_t bytes) {
  if (bytes == 0) return;
  begin();
  reply_bytes_ += bytes;
  events_ += model_event(kHeldOutputEvent, {{"bytes", bytes}});
}

void ReplyWriter::fail(const Json& holder) {
  is_over_ = true;
  const Json& error = member(holder, "error").is_null() ? holder : holder["error"];
  events_ += model_event(
      "error", {{"error", from_openai_error(status_in_stream(error), to_text({{"error", error}}))}});
}

void ReplyWriter::end(const Ending& ending) {
  is_over_ = true;
  begin();
  if (has_text_) events_ += model_event("content_block_stop", {{"index", 0}});
  std::size_t index = has_text_ ? 1 : 0;
  if (!ending.echo.empty()) events_ += block_events(index++, echo_block({origin_, ending.echo}));
  // A server's own ids may be missing, or the same in every reply, and a session takes each id once.
  for (const Call& call : ending.calls) {
    events_ += block_events(index++, {{"type", "tool_use"},
                                      {"id", new_id("call")},
                                      {"name", valid_tool_name(call.name)},
                                      {"input", call.arguments}});
  }
  // Many servers give a reply with calls the same reason as an answer.
  const bool calls = ending.stop_reason == "end_turn" && !ending.calls.empty();
  Json delta = {{"stop_reason", calls ? "tool_use" : ending.stop_reason}};
  if (!refusal_.empty()) delta = {{"stop_reason", "refusal"}, {"stop_details", {{"explanation", refusal_}}}};
  events_ += model_event("message_delta", {{"delta", delta}, {"usage", usage_from(ending.counts)}}) +
             model_event("message_stop");
}

// A server that reports nothing is taken to have used a token for every three bytes. Some count reasoning
// only in the total.
Json ReplyWriter::usage_from(const Counts& counts) const {
  const std::int64_t prompt = counts.prompt;
  if (prompt <= 0)
    return {{"input_tokens", (request_bytes_ + 2) / 3}, {"output_tokens", (reply_bytes_ + 2) / 3}};
  const auto read =
      std::clamp<std::int64_t>(integer_member(counts.prompt_details, "cached_tokens"), 0, prompt);
  const auto written =
      std::clamp<std::int64_t>(integer_member(counts.prompt_details, "cache_write_tokens"), 0, prompt - read);
  return {{"input_tokens", prompt - read - written},
          {"cache_read_input_tokens", read},
          {"cache_creation_input_tokens", written},
          {"output_tokens", std::max(counts.output, std::max(counts.total, prompt) - prompt)}};
}

}  // namespace glovebox::gateway

#include <algorithm>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/model_stream.hpp"
#include "openai.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxCallsInReply = 256;

// Many servers report "stop" for a reply with tool calls, so the reason alone cannot tell.
const char* stop_reason_for(const std::string& finish_reason, bool has_calls) {
  if (finish_reason == "length") return "max_tokens";
  if (finish_reason == "content_filter") return "refusal";
  return has_calls ? "tool_use" : "end_turn";
}

// A name goes back to the provider with the history, and one outside these rules would be refused for ever.
std::string valid_tool_name(std::string name) {
  name.resize(std::clamp<std::size_t>(name.size(), 1, 64), '_');
  std::ranges::replace_if(
      name, [](unsigned char byte) { return std::isalnum(byte) == 0 && byte != '-'; }, '_');
  return name;
}

}  // namespace

std::string OpenAiStream::feed(std::string_view bytes) {
  std::string events;
  for (const SseMessage& message : decoder_.feed(bytes)) {
    if (is_over_) break;
    if (trim(message.data) != "[DONE]") {
      events += take_chunk(parse_json(message.data));
      continue;
    }
    if (finish_reason_.empty() && has_begun_) finish_reason_ = "stop";
    events += finish();
  }
  return events;
}

std::string OpenAiStream::take_chunk(const Json& chunk) {
  if (const Json& error = member(chunk, "error"); !error.is_null()) {
    is_over_ = true;
    const int status = member(error, "code") == 400 ? 400 : 500;
    return model_event("error", parse_own_json(from_openai_error(status, to_text(chunk)).body));
  }
  std::string events;
  if (!std::exchange(has_begun_, true))
    events += model_event("message_start", {{"message", {{"role", "assistant"}, {"usage", Json::object()}}}});
  if (member(chunk, "usage").is_object()) usage_ = chunk["usage"];
  for (const Json& choice : member(chunk, "choices")) {
    const Json& delta = member(choice, "delta");
    const std::string text = string_member(delta, "content") + string_member(delta, "refusal");
    reply_bytes_ += text.size() + string_member(delta, "reasoning").size() +
                    string_member(delta, "reasoning_content").size();
    if (!text.empty() && !std::exchange(has_text_, true))
      events += model_event("content_block_start",
                            {{"index", 0}, {"content_block", {{"type", "text"}, {"text", ""}}}});
    if (!text.empty())
      events += model_event("content_block_delta",
                            {{"index", 0}, {"delta", {{"type", "text_delta"}, {"text", text}}}});
    for (const Json& piece : member(delta, "tool_calls")) take_call(piece);
    if (member(delta, "function_call").is_object()) take_call({{"function", delta["function_call"]}});
    if (const std::string reason = string_member(choice, "finish_reason"); !reason.empty())
      finish_reason_ = reason;
  }
  return events;
}

void OpenAiStream::take_call(const Json& piece) {
  const Json& function = member(piece, "function");
  const Call given{integer_member(piece, "index"), string_member(piece, "id"),
                   string_member(function, "name")};
  auto call = std::ranges::find(calls_.rbegin(), calls_.rend(), given.index, &Call::index);
  // Some servers give every call the index 0. A new id, or a name after whole arguments, then begins one.
  const bool is_new =
      call == calls_.rend() ||
      (!given.name.empty() && !call->name.empty() &&
       (given.id != call->id ? !given.id.empty() : given.id.empty() && is_json(call->arguments)));
  if (is_new && calls_.size() == kMaxCallsInReply)
    throw Error(ErrorCode::kIoError, "The reply has over 256 calls");
  if (is_new) {
    calls_.push_back(given);
    call = calls_.rbegin();
  }
  if (call->name.empty()) call->name = given.name;
  const Json& arguments = member(function, "arguments");
  const std::string more =
      arguments.is_structured() ? to_text(arguments) : string_member(function, "arguments");
  call->arguments += more;
  reply_bytes_ += more.size();
}

std::string OpenAiStream::finish() {
  if (is_over_ || finish_reason_.empty()) return "";
  is_over_ = true;
  if (finish_reason_ == "error" || finish_reason_ == "abort")
    return model_event("error",
                       {{"error", {{"type", "api_error"}, {"message", "The reply was broken off"}}}});
  std::string events = has_text_ ? model_event("content_block_stop", {{"index", 0}}) : "";
  std::size_t index = has_text_ ? 1 : 0;
  // A server's own ids may be missing, or the same in every reply, and a session takes each id once.
  for (const Call& call : calls_) {
    events += block_events(index++, {{"type", "tool_use"},
                                     {"id", new_id("call")},
                                     {"name", valid_tool_name(call.name)},
                                     {"input", call.arguments}});
  }
  const Json delta = {{"stop_reason", stop_reason_for(finish_reason_, !calls_.empty())}};
  return events + model_event("message_delta", {{"delta", delta}, {"usage", usage()}}) +
         model_event("message_stop");
}

Json OpenAiStream::usage() const {
  const std::int64_t prompt = integer_member(usage_, "prompt_tokens");
  if (prompt <= 0)
    return {{"input_tokens", (request_bytes_ + 2) / 3}, {"output_tokens", (reply_bytes_ + 2) / 3}};
  const auto cached = std::clamp<std::int64_t>(
      integer_member(member(usage_, "prompt_tokens_details"), "cached_tokens"), 0, prompt);
  return {{"input_tokens", prompt - cached},
          {"cache_read_input_tokens", cached},
          {"output_tokens", integer_member(usage_, "completion_tokens")}};
}

}  // namespace glovebox::gateway

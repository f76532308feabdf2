#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "reply_writer.hpp"

// Reads a reply of chat completions. Its echo is {"message", "thinking", "calls"}: members of the assistant's
// message, a chunk of its content, and members of each of its calls.
namespace glovebox::gateway {
namespace {

// Any other is passed on, and is no success.
std::string stop_reason_for(const std::string& finish_reason) {
  const std::string reason = to_lower(finish_reason);
  if (reason == "stop" || reason == "eos" || reason == "eos_token") return "end_turn";
  if (reason == "tool_calls" || reason == "function_call") return "tool_use";
  if (reason == "length") return "max_tokens";
  if (reason == "model_length") return "model_context_window_exceeded";
  return reason.starts_with("content_filter") ? "refusal" : finish_reason;
}

void append_text(Json& text, const std::string& more) {
  if (!text.is_string()) text = "";
  text.get_ref<std::string&>() += more;
}

// OpenRouter streams one detail as many, and wants it back whole.
void add_reasoning_detail(Json& details, const Json& piece) {
  const char* field = member(piece, "type") == "reasoning.summary" ? "summary" : "text";
  const bool goes_on = !details.empty() && member(piece, "type") != "reasoning.encrypted" &&
                       member(details.back(), "type") == member(piece, "type") &&
                       member(details.back(), "index") == member(piece, "index");
  if (!goes_on) return details.push_back(piece);
  Json& detail = details.back();
  append_text(detail[field], string_member(piece, field));
  for (const auto& item : piece.items()) {
    if (item.key() != field && !item.value().is_null() && item.value() != Json(""))
      detail[item.key()] = item.value();
  }
}

class ChatStream final : public ReplyWriter {
 public:
  using ReplyWriter::ReplyWriter;

 private:
  struct OpenCall {
    std::int64_t index = 0;
    Call call;
    Json echo = Json::object();
  };

  void take(const std::string& data) override {
    if (trim(data) == "[DONE]") {
      if (finish_reason_.empty() && has_chunks_) finish_reason_ = "stop";
      return take_end_of_body();
    }
    const Json chunk = parse_json(data);
    if (!member(chunk, "error").is_null()) return fail(chunk);
    has_chunks_ = true;
    if (member(chunk, "usage").is_object()) usage_ = chunk["usage"];
    for (const Json& choice : member(chunk, "choices")) {
      take_delta(member(choice, "delta"));
      if (const std::string reason = string_member(choice, "finish_reason"); !reason.empty())
        finish_reason_ = reason;
    }
  }

  void take_delta(const Json& delta) {
    take_reasoning(delta);
    const Json& content = member(delta, "content");
    add_text(content.is_array() ? text_in(content) : string_member(delta, "content"));
    for (const Json& chunk : blocks_of_type(content, "thinking")) take_thinking_chunk(chunk);
    add_refusal(string_member(delta, "refusal"));
    for (const Json& piece : member(delta, "tool_calls")) take_call(piece);
    if (member(delta, "function_call").is_object()) take_call({{"function", delta["function_call"]}});
  }

  void take_reasoning(const Json& delta) {
    std::size_t bytes = 0;
    for (const char* field : {"reasoning_content", "reasoning"}) {
      if (!member(delta, field).is_string()) continue;
      append_text(echo_["message"][field], delta[field]);
      bytes = std::max(bytes, string_member(delta, field).size());
    }
    for (const Json& piece : member(delta, "reasoning_details")) {
      if (!piece.is_object()) continue;
      add_reasoning_detail(echo_["message"]["reasoning_details"], piece);
      bytes = std::max({bytes, std::size_t{1}, string_member(piece, "text").size()});
    }
    if (member(delta, "extra_content").is_object())
      echo_["message"]["extra_content"] = delta["extra_content"];
    hold(bytes);
  }

  // Mistral's form.
  void take_thinking_chunk(const Json& chunk) {
    const std::string text = text_in(member(chunk, "thinking"));
    Json& whole = echo_["thinking"];
    if (whole.is_null()) whole = {{"type", "thinking"}, {"thinking", Json::array({{{"type", "text"}}})}};
    append_text(whole["thinking"][0]["text"], text);
    if (member(chunk, "signature").is_string()) whole["signature"] = chunk["signature"];
    hold(text.size());
  }

  void take_call(const Json& piece) {
    const Json& function = member(piece, "function");
    const std::int64_t index = integer_member(piece, "index");
    const std::string id = string_member(piece, "id");
    const std::string name = string_member(function, "name");
    auto open = std::ranges::find(calls_.rbegin(), calls_.rend(), index, &OpenCall::index);
    // Some servers give every call the index 0. A new id, or a name after whole arguments, then begins one.
    const bool is_new =
        open == calls_.rend() ||
        (!name.empty() && !open->call.name.empty() &&
         (id != string_member(open->echo, "id") ? !id.empty() : id.empty() && is_json(open->call.arguments)));
    if (is_new && calls_.size() == kMaxCalls)
      throw Error(ErrorCode::kIoError, "The reply has over 256 calls");
    if (is_new) {
      calls_.push_back({.index = index, .echo = {{"id", id}}});
      open = calls_.rbegin();
    }
    if (open->call.name.empty()) open->call.name = name;
    if (member(piece, "extra_content").is_object()) open->echo["extra_content"] = piece["extra_content"];
    const Json& arguments = member(function, "arguments");
    const std::string more =
        arguments.is_structured() ? to_text(arguments) : string_member(function, "arguments");
    open->call.arguments += more;
    hold(name.size() + more.size());
  }

  void take_end_of_body() override {
    if (finish_reason_.empty()) return;
    if (finish_reason_ == "error" || finish_reason_ == "abort")
      return fail({{"message", "The reply was broken off"}});
    Ending ending{
        .stop_reason = stop_reason_for(finish_reason_),
        .echo = std::move(echo_),
        .counts = {integer_member(usage_, "prompt_tokens"), member(usage_, "prompt_tokens_details"),
                   integer_member(usage_, "completion_tokens"), integer_member(usage_, "total_tokens")}};
    for (OpenCall& open : calls_) {
      ending.calls.push_back(std::move(open.call));
      ending.echo["calls"].push_back(std::move(open.echo));
    }
    end(ending);
  }

  bool has_chunks_ = false;
  std::vector<OpenCall> calls_;  // held until the end, as their pieces may be interleaved
  std::string finish_reason_;
  Json echo_;
  Json usage_;
};

}  // namespace

std::unique_ptr<ReplyTranslator> make_chat_stream(const ModelCall& call) {
  return std::make_unique<ChatStream>(call);
}

}  // namespace glovebox::gateway

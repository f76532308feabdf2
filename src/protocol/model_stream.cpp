#include "glovebox/protocol/model_stream.hpp"

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"

namespace glovebox {
namespace {

Error malformed_stream(const std::string& cause) {
  return {ErrorCode::kIoError, "The model's stream is malformed: " + cause};
}

void append_to(Json& block, const char* field, const std::string& piece) {
  if (!block[field].is_string()) block[field] = "";
  block[field].get_ref<std::string&>() += piece;
}

}  // namespace

bool ModelReply::is_finished() const {
  return stop_reason == "end_turn" || stop_reason == "stop_sequence" || stop_reason == "pause_turn" ||
         (stop_reason == "tool_use" && has_calls());
}

bool ModelReply::is_cut_short() const {
  return stop_reason == "max_tokens" || stop_reason == "model_context_window_exceeded";
}

bool ModelReply::has_calls() const {
  return std::any_of(content.begin(), content.end(),
                     [](const Json& block) { return member(block, "type") == "tool_use"; });
}

bool ModelReply::is_empty() const {
  return !has_calls() && trim(text_in(content)).empty();
}

std::string model_event(std::string_view type, Json data) {
  data["type"] = type;
  return std::string("event: ").append(type).append("\ndata: ").append(to_text(data)).append("\n\n");
}

std::string block_events(std::size_t index, const Json& block) {
  Json start = block;
  std::string deltas;
  const auto add_delta = [&](const char* type, const char* field, const std::string& piece) {
    deltas +=
        model_event("content_block_delta", {{"index", index}, {"delta", {{"type", type}, {field, piece}}}});
  };
  for (const auto& [field, type] :
       {std::pair{"text", "text_delta"}, {"thinking", "thinking_delta"}, {"signature", "signature_delta"}}) {
    if (!block.contains(field)) continue;
    start[field] = "";
    add_delta(type, field, string_member(block, field));
  }
  // An input that is a string is JSON text as the model wrote it, which may be broken.
  if (const Json& input = member(block, "input"); !input.is_null()) {
    start["input"] = Json::object();
    add_delta("input_json_delta", "partial_json",
              input.is_string() ? input.get<std::string>() : to_text(input));
  }
  return model_event("content_block_start", {{"index", index}, {"content_block", std::move(start)}}) +
         deltas + model_event("content_block_stop", {{"index", index}});
}

std::string ModelStream::feed(std::string_view bytes) {
  std::string text;
  for (const SseMessage& message : decoder_.feed(bytes)) {
    if (!whole_ && error_.is_null()) apply(parse_json(message.data), text);
  }
  return text;
}

void ModelStream::apply(const Json& event, std::string& text) {
  const std::string type = string_member(event, "type");
  const auto index = static_cast<std::size_t>(integer_member(event, "index"));
  if (type == "content_block_start") {
    const Json& block = member(event, "content_block");
    if (index != reply_.content.size() || !block.is_object())
      throw malformed_stream("a block is out of order");
    reply_.content.push_back(block);
    partial_inputs_.emplace_back();
    if (member(block, "type") == "text") text += string_member(block, "text");
  } else if (type == "content_block_delta") {
    if (index >= reply_.content.size()) throw malformed_stream("a delta has no block");
    apply_delta(index, member(event, "delta"), text);
  } else if (type == "message_delta") {
    const Json& delta = member(event, "delta");
    if (member(delta, "stop_reason").is_string()) reply_.stop_reason = delta["stop_reason"];
    if (!member(delta, "stop_details").is_null()) reply_.stop_details = delta["stop_details"];
  } else if (type == "message_stop") {
    finish_inputs();
    whole_ = true;
  } else if (type == "error") {
    error_ = member(event, "error").is_object() ? event["error"] : Json::object();
  }
}

void ModelStream::apply_delta(std::size_t index, const Json& delta, std::string& text) {
  Json& block = reply_.content[index];
  const std::string type = string_member(delta, "type");
  if (type == "text_delta") {
    const std::string piece = string_member(delta, "text");
    append_to(block, "text", piece);
    text += piece;
  } else if (type == "thinking_delta") {
    append_to(block, "thinking", string_member(delta, "thinking"));
  } else if (type == "signature_delta") {
    append_to(block, "signature", string_member(delta, "signature"));
  } else if (type == "input_json_delta") {
    partial_inputs_[index] += string_member(delta, "partial_json");
  } else if (type == "citations_delta") {
    if (!block["citations"].is_array()) block["citations"] = Json::array();
    block["citations"].push_back(member(delta, "citation"));
  }
}

void ModelStream::finish_inputs() {
  for (std::size_t index = 0; index < partial_inputs_.size(); ++index) {
    Json& block = reply_.content[index];
    if (member(block, "type") != "tool_use") continue;
    try {
      if (!trim(partial_inputs_[index]).empty()) block["input"] = parse_json(partial_inputs_[index]);
    } catch (const Error&) {
      block["input"] = nullptr;
    }
    if (block["input"].is_object()) continue;
    block["input"] = Json::object();
    reply_.calls_with_broken_input.push_back(string_member(block, "id"));
  }
}

}  // namespace glovebox

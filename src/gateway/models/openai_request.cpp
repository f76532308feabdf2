#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/models/openai.hpp"

namespace glovebox::gateway {
namespace {

bool mentions(std::string_view text, std::initializer_list<std::string_view> phrases) {
  const std::string lowered = to_lower(text);
  return std::ranges::any_of(phrases, [&](auto phrase) { return lowered.find(phrase) != std::string::npos; });
}

// The text of a message or a result, and its images as parts of a message.
struct Pieces {
  std::string text;
  Json images = Json::array();

  void add_text(const std::string& more) { text.append(text.empty() ? "" : "\n\n").append(more); }

  void add(const Json& content) {
    if (content.is_string()) return add_text(content);
    for (const Json& block : content) {
      if (member(block, "type") == "text") add_text(string_member(block, "text"));
      if (member(block, "type") != "image") continue;
      const Json& source = member(block, "source");
      const std::string url =
          "data:" + string_member(source, "media_type") + ";base64," + string_member(source, "data");
      images.push_back({{"type", "image_url"}, {"image_url", {{"url", url}}}});
    }
  }
};

Json assistant_message(const Json& content) {
  Pieces pieces;
  pieces.add(content);
  Json message = {{"role", "assistant"}, {"content", pieces.text}};
  for (const Json& block : content) {
    if (member(block, "type") != "tool_use") continue;
    const Json function = {{"name", member(block, "name")}, {"arguments", to_text(member(block, "input"))}};
    message["tool_calls"].push_back(
        {{"id", member(block, "id")}, {"type", "function"}, {"function", function}});
  }
  return message;
}

// A result holds only text, so its images follow in a message of the user's.
void add_user_messages(const Json& content, Json& messages) {
  Pieces own;
  for (const Json& block : content) {
    if (member(block, "type") != "tool_result") continue;
    Pieces result;
    result.add(member(block, "content"));
    const std::string text = (member(block, "is_error") == true ? "Error: " : "") + result.text;
    messages.push_back({{"role", "tool"}, {"tool_call_id", member(block, "tool_use_id")}, {"content", text}});
    own.images.insert(own.images.end(), result.images.begin(), result.images.end());
  }
  if (!own.images.empty()) own.add_text("The pictures that those results hold:");
  own.add(content);
  if (own.images.empty() && own.text.empty()) return;
  Json parts = own.images;
  parts.insert(parts.begin(), Json{{"type", "text"}, {"text", own.text}});
  messages.push_back({{"role", "user"}, {"content", own.images.empty() ? Json(own.text) : parts}});
}

}  // namespace

bool OpenAiQuirks::learn_from(std::string_view refusal, bool had_images) {
  if (had_images && mentions(refusal, {"image", "multimodal", "multi-modal", "vision"}) &&
      mentions(refusal, {"support", "not a multi", "unknown variant", "at most 0"}))
    return std::exchange(takes_images, false);
  if (mentions(refusal, {"max_completion_tokens"}) && mentions(refusal, {"instead"}))
    return !std::exchange(wants_max_completion_tokens, true);
  return mentions(refusal, {"stream_options"}) && std::exchange(takes_stream_options, false);
}

Json to_openai_request(const Json& request, const OpenAiQuirks& quirks) {
  Json messages = Json::array();
  Pieces system;
  system.add(member(request, "system"));
  if (!system.text.empty()) messages.push_back({{"role", "system"}, {"content", system.text}});
  for (const Json& message : member(request, "messages")) {
    if (member(message, "role") == "assistant") {
      messages.push_back(assistant_message(member(message, "content")));
    } else {
      add_user_messages(member(message, "content"), messages);
    }
  }
  Json translated = {
      {"model", member(request, "model")}, {"stream", true}, {"messages", std::move(messages)}};
  translated[quirks.wants_max_completion_tokens ? "max_completion_tokens" : "max_tokens"] =
      member(request, "max_tokens");
  if (quirks.takes_stream_options) translated["stream_options"] = {{"include_usage", true}};
  for (const Json& tool : member(request, "tools")) {
    const Json function = {{"name", member(tool, "name")},
                           {"description", string_member(tool, "description")},
                           {"parameters", member(tool, "input_schema")}};
    translated["tools"].push_back({{"type", "function"}, {"function", function}});
  }
  return translated;
}

std::pair<int, std::string> from_openai_error(int status, std::string_view body) {
  const Json parsed = Json::parse(body.substr(0, 4000), nullptr, false);
  // The error is an object, a string, or the body itself.
  const Json& error = parsed.contains("error") ? parsed["error"] : parsed;
  std::string message = error.is_string() ? error.get<std::string>() : string_member(error, "message");
  if (message.empty()) message = clip(body, 1000);
  if (mentions(body, {"context_length_exceeded", "exceed_context_size", "context length", "context size",
                      "context window"})) {
    status = 400;
    message = "prompt is too long: " + message;
  }
  if (mentions(body, {"insufficient_quota"})) status = 402;
  const char* type = status == 400 ? "invalid_request_error" : "api_error";
  return {status, to_text({{"type", "error"}, {"error", {{"type", type}, {"message", message}}}})};
}

}  // namespace glovebox::gateway

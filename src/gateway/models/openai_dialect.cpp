#include <algorithm>

#include "glovebox/base/text.hpp"
#include "openai.hpp"

namespace glovebox::gateway {
namespace {

constexpr const char* kChatCompletionsPath = "/chat/completions";

// Servers differ in these, and say so only by refusing a request.
constexpr const char* kTakesNoImages = "no_images";
constexpr const char* kWantsMaxCompletionTokens = "max_completion_tokens";
constexpr const char* kTakesNoStreamOptions = "no_stream_options";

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

// A tool's message can hold only text, so a result's images follow in a user's message.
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

Json to_openai_request(const Json& request, const Quirks& quirks) {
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
  translated[quirks.contains(kWantsMaxCompletionTokens) ? "max_completion_tokens" : "max_tokens"] =
      member(request, "max_tokens");
  if (!quirks.contains(kTakesNoStreamOptions)) translated["stream_options"] = {{"include_usage", true}};
  for (const Json& tool : member(request, "tools")) {
    const Json function = {{"name", member(tool, "name")},
                           {"description", string_member(tool, "description")},
                           {"parameters", member(tool, "input_schema")}};
    translated["tools"].push_back({{"type", "function"}, {"function", function}});
  }
  return translated;
}

// Chat completions, as OpenAI and many other servers speak them.
class OpenAiDialect final : public Dialect {
 public:
  [[nodiscard]] ProviderRequest request(const ModelCall& call) const override {
    Json request = parse_own_json(call.request.body_with(call.max_tokens));
    if (call.quirks.contains(kTakesNoImages)) leave_out_images(request);
    return {.path = kChatCompletionsPath, .body = to_text(to_openai_request(request, call.quirks))};
  }

  [[nodiscard]] std::unique_ptr<ReplyTranslator> stream(const ModelCall& call) const override {
    return std::make_unique<OpenAiStream>(static_cast<std::size_t>(call.request.most_input_tokens()));
  }

  [[nodiscard]] ProviderError error(ProviderError given) const override {
    return from_openai_error(given.status, given.body);
  }

  [[nodiscard]] std::optional<std::string> quirk_in(const ProviderError& given,
                                                    const ModelCall& call) const override {
    if (call.request.has_images() && mentions(given.body, {"image", "multimodal", "multi-modal", "vision"}) &&
        mentions(given.body, {"support", "not a multi", "unknown variant", "at most 0"}))
      return kTakesNoImages;
    if (mentions(given.body, {"max_completion_tokens"}) && mentions(given.body, {"instead"}))
      return kWantsMaxCompletionTokens;
    if (mentions(given.body, {"stream_options"})) return kTakesNoStreamOptions;
    return std::nullopt;
  }

  void add_key(net::Headers& headers, const std::string& key) const override {
    headers.add("Authorization", "Bearer " + key);
  }

  [[nodiscard]] bool is_key_optional() const override { return true; }

  // Listing the models is free. A server that speaks both APIs may want Anthropic's version header for it.
  [[nodiscard]] std::vector<ProviderProbe> probes(const std::string& model) const override {
    net::Headers headers;
    headers.add("anthropic-version", "2023-06-01");
    const Json body = {{"model", model},
                       {"messages", Json::array({{{"role", "user"}, {"content", "Hi"}}})},
                       {"max_tokens", 1}};
    return {{.request = {.method = "GET", .path = "/models", .headers = headers}},
            {.request = {.path = kChatCompletionsPath, .headers = headers, .body = to_text(body)}}};
  }
};

}  // namespace

ProviderError from_openai_error(int status, std::string_view body) {
  const Json parsed = try_parse_json(body.substr(0, 4000));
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

const Dialect& openai_dialect() {
  static const OpenAiDialect dialect;
  return dialect;
}

}  // namespace glovebox::gateway

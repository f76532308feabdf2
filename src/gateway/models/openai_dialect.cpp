#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/provider_error.hpp"
#include "openai_family.hpp"
#include "reply_writer.hpp"

namespace glovebox::gateway {
namespace {

// Servers differ in these, and say so only by refusing a request.
constexpr const char* kWantsMaxCompletionTokens = "max_completion_tokens";
constexpr const char* kTakesToolsOnlyWithoutEffort = "no_effort";
constexpr const char* kTakesNoReasoningBack = "no_reasoning";
constexpr const char* kWantsReasoningOnEveryReply = "reasoning_always";
constexpr const char* kWantsSignatureOnEveryReply = "signature_always";
constexpr const char* kWantsNineLetterIds = "short_ids";
constexpr const char* kTakesNoUserAfterTool = "no_user_after_tool";

// Translates one request's messages, in order.
class ChatMessages {
 public:
  explicit ChatMessages(const Quirks& quirks) : quirks_(quirks) {}

  void add_system(const Json& content) {
    if (const std::string text = paragraphs_in(content); !text.empty())
      messages_.push_back({{"role", "system"}, {"content", text}});
  }

  void add_assistant(const Json& content) {
    const Json echo = echoed_in(content);
    Json message = {{"role", "assistant"}, {"content", paragraphs_in(content)}};
    if (!quirks_.contains(kTakesNoReasoningBack)) restore_reasoning(echo, message);
    const Json& echoed_calls = member(echo, "calls");
    for (const Json& block : blocks_of_type(content, "tool_use")) {
      Json& calls = message["tool_calls"];
      const bool is_echoed = echoed_calls.is_array() && calls.size() < echoed_calls.size();
      calls.push_back(call_for(block, is_echoed ? echoed_calls[calls.size()] : Json(), calls.empty()));
    }
    messages_.push_back(std::move(message));
  }

  // A tool's message can hold only text, so a result's images follow in a user's message.
  void add_user(const Json& content) {
    Json parts = Json::array();
    const Json results = blocks_of_type(content, "tool_result");
    for (const Json& result : results) {
      messages_.push_back(
          {{"role", "tool"}, {"tool_call_id", ids_.of_result(result)}, {"content", text_of_result(result)}});
      add_images(member(result, "content"), parts);
    }
    std::string text = paragraphs_in(content);
    if (!parts.empty())
      text.insert(0, text.empty() ? "The pictures that those results hold:"
                                  : "The pictures that those results hold follow.\n\n");
    add_images(content, parts);
    if (text.empty() && parts.empty()) return;
    if (!results.empty() && quirks_.contains(kTakesNoUserAfterTool))
      messages_.push_back({{"role", "assistant"}, {"content", "Noted."}});
    if (!parts.empty()) parts.insert(parts.begin(), Json{{"type", "text"}, {"text", text}});
    messages_.push_back({{"role", "user"}, {"content", parts.empty() ? Json(text) : parts}});
  }

  Json take() { return std::move(messages_); }

 private:
  static void add_images(const Json& content, Json& parts) {
    for (const Json& image : blocks_of_type(content, "image"))
      parts.push_back({{"type", "image_url"}, {"image_url", {{"url", data_url_of(image)}}}});
  }

  // Only these members, as an echo comes through the sandbox. A reply of another model has none.
  void restore_reasoning(const Json& echo, Json& message) const {
    for (const char* field : {"reasoning_content", "reasoning", "reasoning_details", "extra_content"}) {
      if (const Json& value = member(member(echo, "message"), field); !value.is_null())
        message[field] = value;
    }
    if (quirks_.contains(kWantsReasoningOnEveryReply) && string_member(message, "reasoning_content").empty())
      message["reasoning_content"] = " ";
    const Json& chunk = member(echo, "thinking");
    if (chunk.is_null()) return;
    Json thinking = {{"type", "thinking"}, {"thinking", blocks_of_type(member(chunk, "thinking"), "text")}};
    if (chunk.contains("signature")) thinking["signature"] = chunk["signature"];
    const std::string text = string_member(message, "content");
    message["content"] = Json::array({std::move(thinking)});
    if (!text.empty()) message["content"].push_back({{"type", "text"}, {"text", text}});
  }

  Json call_for(const Json& block, const Json& echo, bool is_first) {
    std::string id = string_member(echo, "id");
    if (quirks_.contains(kWantsNineLetterIds) && id.size() != 9)
      id = (fingerprint_of(string_member(block, "id")) + "000000000").substr(0, 9);
    const Json function = {{"name", member(block, "name")}, {"arguments", to_text(member(block, "input"))}};
    Json call = {{"id", ids_.add(block, id)}, {"type", "function"}, {"function", function}};
    if (echo.contains("extra_content")) {
      call["extra_content"] = echo["extra_content"];
    } else if (is_first && quirks_.contains(kWantsSignatureOnEveryReply)) {
      // Google's own value for a call that Gemini did not make.
      call["extra_content"]["google"]["thought_signature"] = "skip_thought_signature_validator";
    }
    return call;
  }

  const Quirks& quirks_;
  CallIds ids_;
  Json messages_ = Json::array();
};

// Gemini, DeepSeek and local servers cache unasked, and some of them refuse a field that they do not know.
void ask_for_caching(const ModelCall& call, Json& translated) {
  const std::string maker = makers_name_of(call.request.model().name);
  if (mentions(maker, {"claude"})) translated["cache_control"] = {{"type", "ephemeral"}};
  if ((maker.starts_with("gpt-") && !maker.starts_with("gpt-oss")) || mentions(maker, {"stral-"}))
    translated["prompt_cache_key"] = call.cache_key;
}

// Chat completions, as OpenAI and many other servers speak them.
class OpenAiDialect final : public OpenAiFamily {
 public:
  [[nodiscard]] ProviderRequest request(const ModelCall& call) const override {
    const Json request = engines_request(call);
    ChatMessages messages(call.quirks);
    messages.add_system(member(request, "system"));
    for (const Json& message : member(request, "messages")) {
      if (member(message, "role") == "assistant") {
        messages.add_assistant(member(message, "content"));
      } else {
        messages.add_user(member(message, "content"));
      }
    }
    Json translated = {{"model", member(request, "model")},
                       {"stream", true},
                       {"stream_options", {{"include_usage", true}}},
                       {"messages", messages.take()}};
    translated[call.quirks.contains(kWantsMaxCompletionTokens) ? "max_completion_tokens" : "max_tokens"] =
        call.max_tokens;
    if (call.quirks.contains(kTakesToolsOnlyWithoutEffort)) translated["reasoning_effort"] = "none";
    if (!call.request.effort().empty()) translated["reasoning_effort"] = call.request.effort();
    ask_for_caching(call, translated);
    for (const Json& tool : member(request, "tools")) {
      const Json function = {{"name", member(tool, "name")},
                             {"description", string_member(tool, "description")},
                             {"parameters", member(tool, "input_schema")}};
      translated["tools"].push_back({{"type", "function"}, {"function", function}});
    }
    return {.path = "/chat/completions", .body = body_of(std::move(translated), call.quirks)};
  }

  [[nodiscard]] std::unique_ptr<ReplyTranslator> stream(const ModelCall& call) const override {
    return make_chat_stream(call);
  }

  [[nodiscard]] std::optional<std::string> quirk_in(const ProviderError& given,
                                                    const ModelCall& call) const override {
    const auto says = [&given](std::initializer_list<std::string_view> phrases) {
      return mentions(given.body, phrases);
    };
    if (says({"max_completion_tokens"}) && says({"instead"})) return kWantsMaxCompletionTokens;
    if (says({"set reasoning_effort to 'none'"}) && call.request.effort().empty())
      return kTakesToolsOnlyWithoutEffort;
    if (says({"reasoning_content"}) && says({"passed back", "missing"})) return kWantsReasoningOnEveryReply;
    if (says({"thought_signature", "thought signature"}) && says({"missing"}))
      return kWantsSignatureOnEveryReply;
    if (says({"reasoning"}) && says({"messages"}) && !says({"effort"}) &&
        says({"unsupported", "not permitted", "unrecognized", "unknown", "not allowed"}))
      return kTakesNoReasoningBack;
    if (says({"tool call id"}) && says({"length of 9"})) return kWantsNineLetterIds;
    if (says({"role 'user' after role 'tool'"})) return kTakesNoUserAfterTool;
    return OpenAiFamily::quirk_in(given, call);
  }
};

}  // namespace

const Dialect& openai_dialect() {
  static const OpenAiDialect dialect;
  return dialect;
}

}  // namespace glovebox::gateway

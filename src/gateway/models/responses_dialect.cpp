#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/provider_error.hpp"
#include "openai_family.hpp"
#include "reply_writer.hpp"

namespace glovebox::gateway {
namespace {

constexpr const char* kTakesNoImagesInResults = "no_images_in_results";
constexpr const char* kHasNoEncryptedReasoning = "no_encrypted_reasoning";

// An echo comes through the sandbox, so an item is made anew from the members that the API documents. Any
// other could name something that the provider has stored, or would fetch.
Json with_members(const Json& echoed, std::initializer_list<const char*> names, Json item) {
  for (const char* name : names) {
    if (member(echoed, name).is_string()) item[name] = echoed[name];
  }
  return item;
}

Json text_parts(const Json& parts, const char* type) {
  Json texts = Json::array();
  for (const Json& part : blocks_of_type(parts, type))
    texts.push_back({{"type", type}, {"text", string_member(part, "text")}});
  return texts;
}

// Translates one request's messages, in order.
class InputItems {
 public:
  explicit InputItems(const Quirks& quirks) : quirks_(quirks) {}

  // A reasoning item must be followed by the items that came after it, with their ids.
  void add_assistant(const Json& content) {
    const Json calls = blocks_of_type(content, "tool_use");
    const Json echo = echoed_in(content);
    std::size_t next_call = 0;
    for (const Json& echoed : echo) {
      if (member(echoed, "type") == "reasoning") add_reasoning(echoed);
      if (member(echoed, "type") == "message") add_echoed_message(echoed);
      if (member(echoed, "type") == "function_call" && next_call < calls.size())
        add_call(calls[next_call++], echoed);
    }
    if (const std::string text = paragraphs_in(content);
        !text.empty() && blocks_of_type(echo, "message").empty())
      items_.push_back({{"type", "message"}, {"role", "assistant"}, {"content", text}});
    for (; next_call < calls.size(); ++next_call) add_call(calls[next_call], {});
  }

  void add_user(const Json& content) {
    Json parts = Json::array();
    for (const Json& result : blocks_of_type(content, "tool_result")) {
      Json output = text_of_result(result);
      Json images = responses_parts_of(blocks_of_type(member(result, "content"), "image"));
      if (quirks_.contains(kTakesNoImagesInResults)) {
        parts.insert(parts.end(), images.begin(), images.end());
      } else if (!images.empty()) {
        images.insert(images.begin(), Json{{"type", "input_text"}, {"text", output}});
        output = std::move(images);
      }
      items_.push_back({{"type", "function_call_output"},
                        {"call_id", ids_.of_result(result)},
                        {"output", std::move(output)}});
    }
    for (Json& part : responses_parts_of(content)) parts.push_back(std::move(part));
    if (!parts.empty())
      items_.push_back({{"type", "message"}, {"role", "user"}, {"content", std::move(parts)}});
  }

  Json take() { return std::move(items_); }

 private:
  // With neither content, it is only the id of something that was not stored.
  void add_reasoning(const Json& echoed) {
    Json item = with_members(echoed, {"type", "id", "encrypted_content"},
                             {{"summary", text_parts(member(echoed, "summary"), "summary_text")}});
    if (Json texts = text_parts(member(echoed, "content"), "reasoning_text"); !texts.empty())
      item["content"] = std::move(texts);
    if (item.contains("content") || item.contains("encrypted_content")) items_.push_back(std::move(item));
  }

  void add_echoed_message(const Json& echoed) {
    Json parts = text_parts(member(echoed, "content"), "output_text");
    for (Json& part : parts) part["annotations"] = Json::array();
    items_.push_back(
        with_members(echoed, {"type", "id", "phase"},
                     {{"role", "assistant"}, {"status", "completed"}, {"content", std::move(parts)}}));
  }

  void add_call(const Json& block, const Json& echoed) {
    items_.push_back(with_members(echoed, {"id"},
                                  {{"type", "function_call"},
                                   {"call_id", ids_.add(block, string_member(echoed, "call_id"))},
                                   {"name", member(block, "name")},
                                   {"arguments", to_text(member(block, "input"))}}));
  }

  const Quirks& quirks_;
  CallIds ids_;
  Json items_ = Json::array();
};

// OpenAI's Responses API, with nothing stored at the provider.
class ResponsesDialect final : public OpenAiFamily {
 public:
  [[nodiscard]] ProviderRequest request(const ModelCall& call) const override {
    const Json request = engines_request(call);
    InputItems items(call.quirks);
    for (const Json& message : member(request, "messages")) {
      if (member(message, "role") == "assistant") {
        items.add_assistant(member(message, "content"));
      } else {
        items.add_user(member(message, "content"));
      }
    }
    Json translated = {{"model", member(request, "model")},
                       {"stream", true},
                       {"store", false},
                       {"max_output_tokens", call.max_tokens},
                       {"prompt_cache_key", call.cache_key},
                       {"input", items.take()}};
    if (const std::string system = paragraphs_in(member(request, "system")); !system.empty())
      translated["instructions"] = system;
    if (!call.quirks.contains(kHasNoEncryptedReasoning))
      translated["include"] = Json::array({"reasoning.encrypted_content"});
    if (!call.request.effort().empty()) translated["reasoning"]["effort"] = call.request.effort();
    // Without `strict`, the API would make every optional argument a required one.
    for (const Json& tool : member(request, "tools")) {
      translated["tools"].push_back({{"type", "function"},
                                     {"name", member(tool, "name")},
                                     {"description", string_member(tool, "description")},
                                     {"parameters", member(tool, "input_schema")},
                                     {"strict", false}});
    }
    return {.path = "/responses", .body = body_of(std::move(translated), call.quirks)};
  }

  [[nodiscard]] std::unique_ptr<ReplyTranslator> stream(const ModelCall& call) const override {
    return make_responses_stream(call);
  }

  [[nodiscard]] std::optional<std::string> quirk_in(const ProviderError& given,
                                                    const ModelCall& call) const override {
    if (mentions(given.body, {"encrypted content is not supported"})) return kHasNoEncryptedReasoning;
    if (call.request.has_images() && mentions(given.body, {"should be 'input text'"}))
      return kTakesNoImagesInResults;
    return OpenAiFamily::quirk_in(given, call);
  }
};

}  // namespace

const Dialect& responses_dialect() {
  static const ResponsesDialect dialect;
  return dialect;
}

}  // namespace glovebox::gateway

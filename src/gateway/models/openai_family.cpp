#include "openai_family.hpp"

#include <array>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/provider_error.hpp"

namespace glovebox::gateway {
namespace {

constexpr const char* kTakesNoImages = "no_images";
constexpr std::array kOptionalFields = {"stream_options", "prompt_cache_key", "cache_control"};

// The error is an object, a string or the body itself, and Gemini puts that in a list. OpenRouter has the
// words of the provider behind it in `metadata`.
Json servers_error_in(std::string_view body) {
  Json parsed = try_parse_json(body.substr(0, 4000));
  if (parsed.is_array() && !parsed.empty()) parsed = Json(parsed.front());
  const Json error = parsed.contains("error") ? parsed["error"] : parsed;
  std::string message = error.is_string() ? error.get<std::string>() : string_member(error, "message");
  if (message.empty()) message = clip(body, 1000);
  if (const std::string raw = string_member(member(error, "metadata"), "raw"); !raw.empty())
    message += ": " + raw;
  return {{"message", message}, {"details", {{"error_code", string_member(error, "code")}}}};
}

}  // namespace

Json from_openai_error(int status, std::string_view body) {
  Json error = servers_error_in(body);
  if (status != 429 &&
      mentions(body, {"context_length_exceeded", "exceed_context_size", "context length", "context size",
                      "context window", "maximum number of tokens allowed", "exceeded model token limit",
                      "maximum prompt length", "input is too long"})) {
    status = 400;
    error["message"] = "prompt is too long: " + string_member(error, "message");
  }
  if (mentions(body, {"insufficient_quota"})) status = 402;
  error["type"] = error_type_of(status);
  return error;
}

ProviderError OpenAiFamily::error(ProviderError given) const {
  const Json error = from_openai_error(given.status, given.body);
  const bool is_retyped = string_member(error, "type") != error_type_of(given.status);
  return {is_retyped ? status_of_error(error) : given.status, to_text({{"type", "error"}, {"error", error}})};
}

std::optional<std::string> OpenAiFamily::quirk_in(const ProviderError& given, const ModelCall& call) const {
  // One picture that a model cannot use says nothing about the next.
  const bool is_about_one =
      mentions(given.body, {"too large", "dimension", "format", "invalid_image", "parse"});
  if (call.request.has_images() && !is_about_one &&
      mentions(given.body, {"image", "multimodal", "multi-modal", "vision"}) &&
      mentions(given.body, {"support", "not a multi", "unknown variant", "at most 0"}))
    return kTakesNoImages;
  for (const char* field : kOptionalFields) {
    if (!call.quirks.contains(field) && mentions(given.body, {field})) return field;
  }
  return std::nullopt;
}

void OpenAiFamily::add_key(net::Headers& headers, const std::string& key) const {
  headers.add("Authorization", "Bearer " + key);
}

Json OpenAiFamily::engines_request(const ModelCall& call) {
  Json request = parse_own_json(call.request.body_with(call.max_tokens));
  if (call.quirks.contains(kTakesNoImages)) leave_out_images(request);
  return request;
}

std::string OpenAiFamily::body_of(Json translated, const Quirks& quirks) {
  for (const char* field : kOptionalFields) {
    if (quirks.contains(field)) translated.erase(field);
  }
  return to_text(translated);
}

std::string paragraphs_in(const Json& content) {
  if (content.is_string()) return content;
  std::string text;
  for (const Json& block : content) {
    if (member(block, "type") == "text")
      text.append(text.empty() ? "" : "\n\n") += string_member(block, "text");
  }
  return text;
}

std::string text_of_result(const Json& tool_result) {
  return (member(tool_result, "is_error") == true ? "Error: " : "") +
         paragraphs_in(member(tool_result, "content"));
}

Json echoed_in(const Json& content) {
  for (const Json& block : content) {
    if (is_echo(block)) return echo_in(block).payload;
  }
  return {};
}

std::string CallIds::add(const Json& tool_use, std::string servers_id) {
  const std::string ours = string_member(tool_use, "id");
  if (servers_id.empty() || taken_.contains(servers_id)) servers_id = ours;
  taken_.insert(servers_id);
  return sent_[ours] = std::move(servers_id);
}

std::string CallIds::of_result(const Json& tool_result) const {
  const std::string ours = string_member(tool_result, "tool_use_id");
  const auto found = sent_.find(ours);
  return found == sent_.end() ? ours : found->second;
}

}  // namespace glovebox::gateway

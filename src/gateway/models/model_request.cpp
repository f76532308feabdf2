#include "glovebox/gateway/models/model_request.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kMostTokensOfImage = 4800;
constexpr std::int64_t kProvidersOwnTokens = 1000;  // its system prompt for tools

// A cache that lasts an hour has a higher price than [prices] holds.
void vet_cache_control(const Json& holder) {
  const Json& ttl = member(member(holder, "cache_control"), "ttl");
  if (!ttl.is_null() && ttl != "5m") throw not_passed_on("a cache_control ttl other than 5m");
}

// Returns the correction for its images to a count of one token a byte. A tool's input is not searched, as a
// provider does not read it as content.
std::int64_t vet_content(const Json& content) {
  constexpr std::array<std::string_view, 6> kKnown = {"text",        "image",    "tool_use",
                                                      "tool_result", "thinking", "redacted_thinking"};
  if (content.is_object()) throw not_passed_on("content that is neither text nor a list");
  if (!content.is_array()) return 0;
  std::int64_t added = 0;
  for (const Json& block : content) {
    const std::string type = string_member(block, "type");
    if (std::ranges::count(kKnown, type) == 0) throw not_passed_on("content of the type " + quote(type));
    vet_cache_control(block);
    if (type == "tool_result") added += vet_content(member(block, "content"));
    if (type != "image") continue;
    const Json& source = member(block, "source");
    if (member(source, "type") != "base64") throw not_passed_on("content that the provider would fetch");
    added += kMostTokensOfImage - std::ssize(string_member(source, "data"));
  }
  return added;
}

// What one model wants back may be refused by another, and is no business of another provider.
void keep_own_echoes(Json& messages, const std::string& origin) {
  if (!messages.is_array()) return;
  const auto is_foreign = [&origin](const Json& block) {
    return is_echo(block) && echo_in(block).origin != origin;
  };
  for (Json& message : messages) {
    if (member(message, "content").is_array())
      std::erase_if(message["content"].get_ref<Json::array_t&>(), is_foreign);
  }
}

}  // namespace

Error not_passed_on(const std::string& what) {
  return {ErrorCode::kNotGranted, "The gateway does not pass on " + what + "."};
}

ModelRequest::ModelRequest(std::string_view body, const std::vector<ModelName>& models,
                           const Config& config) {
  Json request = parse_json(body, door::kMaxMessageDepth);
  const auto named = std::ranges::find(models, string_member(request, "model"), &ModelName::text);
  if (named == models.end()) throw not_passed_on("a request for a model other than the session's");
  model_ = *named;
  request["model"] = model_.name;
  const ProviderConfig& provider = config.providers.at(model_.provider);
  origin_ = provider.api + " " + model_.text();
  keep_own_echoes(request["messages"], origin_);
  if (!provider.vision) leave_out_images(request);
  effort_ = string_member(member(request, "output_config"), "effort");
  visit_images(request["messages"], [this](Json&) { has_images_ = true; });
  if (member(request, "stream") != true) throw not_passed_on("a request that is not streamed");
  max_tokens_ = integer_member(request, "max_tokens");
  if (max_tokens_ < 1 || max_tokens_ > config.max_tokens_of(model_))
    throw not_passed_on("a max_tokens outside [model] max_tokens");
  constexpr std::array<std::string_view, 10> kKnown = {
      "model", "max_tokens",  "stream",   "system",        "messages",
      "tools", "tool_choice", "thinking", "output_config", "cache_control"};
  for (const auto& field : request.items()) {
    if (std::ranges::count(kKnown, field.key()) == 0) throw not_passed_on("the field " + quote(field.key()));
  }
  vet_cache_control(request);
  for (const Json& tool : member(request, "tools")) {
    if (tool.contains("type") && tool["type"] != "custom")
      throw not_passed_on("tools that the provider defines or runs");
    vet_cache_control(tool);
  }
  most_input_tokens_ = kProvidersOwnTokens + vet_content(member(request, "system"));
  for (const Json& message : member(request, "messages"))
    most_input_tokens_ += vet_content(member(message, "content"));
  request.erase("max_tokens");
  other_fields_ = to_text(request).substr(1);
  most_input_tokens_ += std::ssize(other_fields_);
}

std::string ModelRequest::body_with(std::int64_t max_tokens) const {
  return fmt::format(R"({{"max_tokens":{},{})", max_tokens, other_fields_);
}

void leave_out_images(Json& request) {
  visit_images(request["messages"], [](Json& image) {
    image = {{"type", "text"},
             {"text", "(This model cannot see pictures. Use browser_snapshot or browser_read.)"}};
  });
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/models/model_request.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/blocks.hpp"
#include "glovebox/protocol/door.hpp"
#include "quick_json.hpp"

namespace glovebox::gateway {
namespace {

namespace json = boost::json;
using quick_json::string_in;
using quick_json::value_in;

constexpr std::int64_t kMostTokensOfImage = 4800;
constexpr std::int64_t kProvidersOwnTokens = 1000;  // its system prompt for tools
constexpr const char* kNoPictures = "(This model cannot see pictures. Use browser_snapshot or browser_read.)";

// Null if there is none, or only text.
json::array* list_in(json::value& holder, std::string_view name) {
  if (value_in(holder, name).is_object())
    throw not_passed_on(quote(name) + " that is neither text nor a list");
  return value_in(holder, name).is_array() ? &holder.at(name).get_array() : nullptr;
}

// A number past the range of a double would be written as no JSON.
bool is_finite(const json::value& value) {
  if (const auto* list = value.if_array()) return std::ranges::all_of(*list, is_finite);
  if (const auto* object = value.if_object())
    return std::ranges::all_of(*object, is_finite, [](const auto& field) -> auto& { return field.value(); });
  return !value.is_double() || std::isfinite(value.get_double());
}

// A cache that lasts an hour has a higher price than [prices] holds.
void vet_cache_control(const json::value& holder) {
  const json::value& ttl = value_in(value_in(holder, "cache_control"), "ttl");
  if (!ttl.is_null() && ttl != "5m") throw not_passed_on("a cache_control ttl other than 5m");
}

// Goes through a request's content, and takes out what its model must not get. A tool's input is not
// searched, as a provider does not read it as content.
struct ContentCheck {
  const std::string& origin;
  bool has_vision = true;
  bool has_images = false;
  std::int64_t image_correction = 0;  // to a count of one token a byte

  void vet(json::array* content) {
    constexpr std::array<std::string_view, 6> kKnown = {"text",        "image",    "tool_use",
                                                        "tool_result", "thinking", "redacted_thinking"};
    if (content == nullptr) return;
    const auto is_foreign = [this](const json::value& block) { return is_foreign_echo(block); };
    content->erase(std::remove_if(content->begin(), content->end(), is_foreign), content->end());
    for (json::value& block : *content) {
      const std::string_view type = string_in(block, "type");
      if (std::ranges::count(kKnown, type) == 0) throw not_passed_on("content of the type " + quote(type));
      vet_cache_control(block);
      if (type == "tool_result") vet(list_in(block, "content"));
      if (type == "image") vet_image(block);
    }
  }

  void vet_image(json::value& block) {
    if (!has_vision) {
      block = json::object{{"text", kNoPictures}, {"type", "text"}};
      return;
    }
    const json::value& source = value_in(block, "source");
    if (string_in(source, "type") != "base64") throw not_passed_on("content that the provider would fetch");
    has_images = true;
    image_correction += kMostTokensOfImage - std::ssize(string_in(source, "data"));
  }

  // What one model wants back may be refused by another, and is no business of another provider.
  [[nodiscard]] bool is_foreign_echo(const json::value& block) const {
    if (string_in(block, "type") != "redacted_thinking") return false;
    const Json same = {{"type", "redacted_thinking"}, {"data", string_in(block, "data")}};
    return is_echo(same) && echo_in(same).origin != origin;
  }
};

void vet_fields(const json::value& request) {
  constexpr std::array<std::string_view, 10> kKnown = {
      "model", "max_tokens",  "stream",   "system",        "messages",
      "tools", "tool_choice", "thinking", "output_config", "cache_control"};
  if (value_in(request, "stream") != true) throw not_passed_on("a request that is not streamed");
  for (const auto& field : request.get_object()) {
    const std::string_view name = field.key();
    if (std::ranges::count(kKnown, name) == 0) throw not_passed_on("the field " + quote(name));
  }
  vet_cache_control(request);
}

}  // namespace

Error not_passed_on(const std::string& what) {
  return {ErrorCode::kNotGranted, "The gateway does not pass on " + what + "."};
}

ModelRequest::ModelRequest(std::string_view body, const std::vector<ModelName>& models,
                           const Config& config) {
  json::monotonic_resource memory(2 * body.size());
  json::parse_options options;
  options.max_depth = door::kMaxMessageDepth;
  json::error_code problem;
  json::value request = json::parse(body, problem, &memory, options);
  if (problem) throw invalid_request("The model request is malformed JSON: " + problem.message() + ".");
  if (!is_finite(request)) throw invalid_request("The model request holds a number that is too large.");
  const auto named = std::ranges::find(models, string_in(request, "model"), &ModelName::text);
  if (named == models.end()) throw not_passed_on("a request for a model other than the session's");
  model_ = *named;
  request.at("model") = model_.name;
  vet_fields(request);
  const json::value& max_tokens = value_in(request, "max_tokens");
  max_tokens_ = max_tokens.is_int64() ? max_tokens.get_int64() : 0;
  if (max_tokens_ < 1 || max_tokens_ > config.max_tokens_of(model_))
    throw not_passed_on("a max_tokens outside [model] max_tokens");
  effort_ = string_in(value_in(request, "output_config"), "effort");

  json::array none;
  const json::array* tools = list_in(request, "tools");
  for (const json::value& tool : tools != nullptr ? *tools : none) {
    if (const json::value& type = value_in(tool, "type"); !type.is_null() && type != "custom")
      throw not_passed_on("tools that the provider defines or runs");
    vet_cache_control(tool);
  }
  const ProviderConfig& provider = config.providers.at(model_.provider);
  origin_ = provider.api + " " + model_.text();
  ContentCheck content{origin_, provider.vision};
  content.vet(list_in(request, "system"));
  json::array* messages = list_in(request, "messages");
  for (json::value& message : messages != nullptr ? *messages : none)
    content.vet(list_in(message, "content"));
  has_images_ = content.has_images;

  request.get_object().erase("max_tokens");
  other_fields_ = json::serialize(request).erase(0, 1);
  most_input_tokens_ = kProvidersOwnTokens + content.image_correction + std::ssize(other_fields_);
}

std::string ModelRequest::body_with(std::int64_t max_tokens) const {
  return fmt::format(R"({{"max_tokens":{},{})", max_tokens, other_fields_);
}

void leave_out_images(Json& request) {
  visit_images(request["messages"], [](Json& image) { image = {{"type", "text"}, {"text", kNoPictures}}; });
}

}  // namespace glovebox::gateway

#include "glovebox/protocol/blocks.hpp"

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

// Anthropic's own data is base64, and so has no colon.
constexpr std::string_view kEchoPrefix = "echo:";

}  // namespace

Json blocks_of_type(const Json& content, std::string_view type) {
  Json blocks = Json::array();
  std::copy_if(content.begin(), content.end(), std::back_inserter(blocks),
               [type](const Json& block) { return string_member(block, "type") == type; });
  return blocks;
}

std::string text_in(const Json& content) {
  std::string text;
  for (const Json& block : content) {
    if (member(block, "type") == "text") text += string_member(block, "text");
  }
  return text;
}

Json without_blank_text(Json content) {
  std::erase_if(content.get_ref<Json::array_t&>(), [](const Json& block) {
    return member(block, "type") == "text" && trim(string_member(block, "text")).empty();
  });
  return content;
}

bool is_thinking(const Json& block) {
  return member(block, "type") == "thinking" || member(block, "type") == "redacted_thinking";
}

void visit_images(Json& messages, const std::function<void(Json&)>& visit) {
  if (!messages.is_array()) return;
  for (Json& holder : messages) {
    if (member(holder, "type") == "image") {
      visit(holder);
    } else if (holder.contains("content")) {
      visit_images(holder["content"], visit);
    }
  }
}

std::string data_url_of(const Json& image) {
  const Json& source = member(image, "source");
  return "data:" + string_member(source, "media_type") + ";base64," + string_member(source, "data");
}

Json responses_parts_of(const Json& content) {
  Json parts = Json::array();
  if (content.is_string()) parts.push_back({{"type", "input_text"}, {"text", content}});
  for (const Json& block : content) {
    if (member(block, "type") == "text")
      parts.push_back({{"type", "input_text"}, {"text", string_member(block, "text")}});
    // At a lower detail the picture is scaled, and a point in it is no longer a point of the page.
    if (member(block, "type") == "image")
      parts.push_back({{"type", "input_image"}, {"image_url", data_url_of(block)}, {"detail", "high"}});
  }
  return parts;
}

Json echo_block(const Echo& echo) {
  return {{"type", "redacted_thinking"},
          {"data", std::string(kEchoPrefix) + to_text(Json::array({echo.origin, echo.payload}))}};
}

bool is_echo(const Json& block) {
  const Json& data = member(block, "data");
  return member(block, "type") == "redacted_thinking" && data.is_string() &&
         data.get_ref<const std::string&>().starts_with(kEchoPrefix);
}

Echo echo_in(const Json& block) {
  if (!is_echo(block)) return {};
  try {
    Json pair = parse_json(string_member(block, "data").substr(kEchoPrefix.size()), 2 * kMaxJsonDepth);
    if (!pair.is_array() || pair.size() != 2 || !pair[0].is_string()) return {};
    return {pair[0].get<std::string>(), std::move(pair[1])};
  } catch (const Error&) {
    return {};
  }
}

}  // namespace glovebox

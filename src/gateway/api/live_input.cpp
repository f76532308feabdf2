#include "live_input.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"

namespace glovebox::gateway {
namespace {

constexpr double kMostPixels = 100000;
constexpr int kAllModifiers = 15;

std::string required_choice(const Fields& fields, std::string_view name,
                            const std::vector<std::string_view>& choices) {
  const auto chosen = fields.choice(name, choices);
  if (!chosen) throw fields.error(name, "is required.");
  return *chosen;
}

Json parse_mouse(const Json& message) {
  const Fields fields(message,
                      {"type", "action", "x", "y", "button", "count", "modifiers", "delta_x", "delta_y"});
  const std::string action = required_choice(fields, "action", {"down", "up", "move", "wheel"});
  const bool is_press = action == "down" || action == "up";
  Json input = {
      {"action", action},
      {"button", fields.choice("button", {"left", "middle", "right"}).value_or(is_press ? "left" : "none")},
      {"count", fields.integer("count", 0, 3).value_or(is_press ? 1 : 0)},
      {"modifiers", fields.integer("modifiers", 0, kAllModifiers).value_or(0)}};
  for (const char* name : {"x", "y", "delta_x", "delta_y"})
    input[name] = fields.number(name, -kMostPixels, kMostPixels).value_or(0);
  return input;
}

Json parse_key(const Json& message) {
  const Fields fields(message, {"type", "action", "key", "code", "key_code", "modifiers"});
  return {{"action", required_choice(fields, "action", {"down", "up"})},
          {"key", clip(fields.string("key").value_or(""), 32)},
          {"code", clip(fields.string("code").value_or(""), 32)},
          {"key_code", fields.integer("key_code", 0, 255).value_or(0)},
          {"modifiers", fields.integer("modifiers", 0, kAllModifiers).value_or(0)}};
}

Json parse_navigation(const Json& message) {
  const Fields fields(message, {"type", "url", "go"});
  if (const auto step = fields.choice("go", {"back", "forward", "reload"})) return {{"go", *step}};
  std::string url(trim(fields.required_string("url")));
  fields.blame("url", [&url] { url = normalize_url(url); });
  return {{"url", url}};
}

Json parse_by_type(const std::string& type, const Json& message) {
  if (type == "mouse") return parse_mouse(message);
  if (type == "key") return parse_key(message);
  if (type == "navigate") return parse_navigation(message);
  if (type == "text") return {{"text", Fields(message, {"type", "text"}).string("text").value_or("")}};
  if (type == "dialog") {
    const Fields fields(message, {"type", "accept", "text"});
    return {{"accept", fields.boolean("accept").value_or(false)},
            {"text", fields.string("text").value_or("")}};
  }
  throw invalid_request(
      R"("type" must be next_frame, take_over, hand_back, mouse, key, text, navigate or dialog.)");
}

}  // namespace

Json parse_live_input(const Json& message) {
  const std::string type = string_member(message, "type");
  Json input = parse_by_type(type, message);
  input["type"] = type;
  return input;
}

}  // namespace glovebox::gateway

#include "live_input.hpp"

#include <limits>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::gateway {
namespace {

constexpr double kMostPixels = 100000;
constexpr int kAllModifiers = 15;
constexpr int kLargestCount = std::numeric_limits<int>::max();
constexpr std::size_t kMaxFileNameBytes = 255;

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

Json parse_dialog(const Json& message) {
  const Fields fields(message, {"type", "accept", "text", "username", "password"});
  const std::string text = fields.string("text").value_or("");
  Json input = {{"accept", fields.boolean("accept").value_or(false)}, {"text", text}};
  const std::string username = fields.string("username").value_or("");
  const std::string password = fields.string("password").value_or("");
  if (username.empty() && password.empty()) return input;
  if (!text.empty()) throw fields.error("text", R"(cannot go with "username" and "password".)");
  input.update({{"username", username}, {"password", password}});
  return input;
}

Json parse_option(const Json& message) {
  const auto index = Fields(message, {"type", "index"}).integer("index", 0, kLargestCount);
  return index ? Json{{"index", *index}} : Json::object();
}

Json parse_file_part(const Json& message) {
  const Fields fields(message, {"type", "name", "size", "offset", "data"});
  const std::string name = fields.required_string("name");
  if (name.size() > kMaxFileNameBytes || name.find('/') != std::string::npos || !is_workspace_path(name))
    throw fields.error("name", "must be a file's name of up to 255 bytes, with no folder.");
  const auto size = fields.integer("size", 0, kLargestCount);
  if (!size) throw fields.error("size", "is required.");
  return {{"name", name},
          {"size", *size},
          {"offset", fields.integer("offset", 0, *size).value_or(0)},
          {"data", fields.string("data").value_or("")}};
}

Json parse_files(const Json& message) {
  const Fields fields(message, {"type", "paths"});
  std::vector<std::string> paths = fields.strings("paths").value_or(std::vector<std::string>());
  for (std::string& path : paths) fields.blame("paths", [&path] { path = workspace_path(path); });
  return {{"paths", paths}};
}

Json parse_by_type(const std::string& type, const Json& message) {
  if (type == "mouse") return parse_mouse(message);
  if (type == "key") return parse_key(message);
  if (type == "navigate") return parse_navigation(message);
  if (type == "text") return {{"text", Fields(message, {"type", "text"}).string("text").value_or("")}};
  if (type == "dialog") return parse_dialog(message);
  if (type == "select") return parse_option(message);
  if (type == "file") return parse_file_part(message);
  if (type == "files") return parse_files(message);
  throw invalid_request(
      R"("type" must be next_frame, take_over, hand_back, mouse, key, text, navigate, dialog, select, file or files.)");
}

}  // namespace

Json parse_live_input(const Json& message) {
  const std::string type = string_member(message, "type");
  Json input = parse_by_type(type, message);
  input["type"] = type;
  return input;
}

}  // namespace glovebox::gateway

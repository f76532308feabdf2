#include "glovebox/protocol/typed_text.hpp"

#include <algorithm>
#include <utility>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80;
}

void erase_last_character(std::string& text) {
  while (!text.empty() && continues_character(text.back())) text.pop_back();
  if (!text.empty()) text.pop_back();
}

}  // namespace

std::string character_of(const Json& key) {
  constexpr std::uint64_t kAltControlAndMeta = 7;
  const std::string name = string_member(key, "key");
  const bool is_one = std::ssize(name) - std::ranges::count_if(name, continues_character) == 1;
  const auto modifiers = static_cast<std::uint64_t>(integer_member(key, "modifiers"));
  return is_one && (modifiers & kAltControlAndMeta) == 0 ? name : "";
}

void TypedText::add(const Json& input, const std::string& origin) {
  const std::string action = string_member(input, "action");
  if (action == "up" || action == "move" || action == "wheel") return;
  if (input.contains("password")) {
    const std::string username = string_member(input, "username");
    const std::string password = string_member(input, "password");
    const std::string both = to_base64(username + ":" + password);
    // The last is how Basic authentication sends them, and some pages show their request's headers.
    for (const std::string& text : {username, password, both}) {
      is_open_ = false;
      add({{"type", "dialog"}, {"text", text}}, origin);
    }
    return;
  }
  const std::string key = string_member(input, "key");
  const std::string text = key.empty() ? string_member(input, "text") : character_of(input);
  if (!text.empty()) {
    if (!is_open_ || runs_.back().text.size() >= kLongestRun) runs_.push_back({.origin = origin});
    if (runs_.size() > kMostRuns) runs_.erase(runs_.begin());
    runs_.back().text += text;
    is_open_ = member(input, "type") != "dialog";
  } else if (key == "Backspace" && integer_member(input, "modifiers") == 0) {
    if (is_open_) erase_last_character(runs_.back().text);
  } else if (key != "Shift" && key != "CapsLock" && key != "AltGraph" && key != "Alt" && key != "Control") {
    is_open_ = false;
  }
}

std::vector<TypedText::Run> TypedText::take() {
  is_open_ = false;
  std::erase_if(runs_, [](const Run& run) { return run.text.empty(); });
  return std::exchange(runs_, {});
}

}  // namespace glovebox

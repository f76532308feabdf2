#include "agent/browser/tools/keyboard.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "glovebox/common/text.hpp"

namespace glovebox::agent {
namespace {

struct NamedKey {
  std::string_view name;
  std::string_view alias;
  int key_code;
  int modifier = 0;
};

constexpr auto kNamedKeys = std::to_array<NamedKey>({
    {"Enter", "Return", 13},
    {"Tab", "", 9},
    {"Escape", "Esc", 27},
    {"Backspace", "", 8},
    {"Delete", "Del", 46},
    {"Insert", "", 45},
    {"Space", "Spacebar", 32},
    {"ArrowLeft", "Left", 37},
    {"ArrowUp", "Up", 38},
    {"ArrowRight", "Right", 39},
    {"ArrowDown", "Down", 40},
    {"Home", "", 36},
    {"End", "", 35},
    {"PageUp", "", 33},
    {"PageDown", "", 34},
    {"ContextMenu", "", 93},
    {"Shift", "", 16, kShift},
    {"Control", "Ctrl", 17, kControl},
    {"Alt", "Option", 18, kAlt},
    {"Meta", "Cmd", 91, kMeta},
});

struct SymbolKey {
  char plain;
  char shifted;
  std::string_view code;
  int key_code;
};

constexpr auto kSymbolKeys = std::to_array<SymbolKey>({
    {' ', ' ', "Space", 32},        {'0', ')', "Digit0", 48},      {'1', '!', "Digit1", 49},
    {'2', '@', "Digit2", 50},       {'3', '#', "Digit3", 51},      {'4', '$', "Digit4", 52},
    {'5', '%', "Digit5", 53},       {'6', '^', "Digit6", 54},      {'7', '&', "Digit7", 55},
    {'8', '*', "Digit8", 56},       {'9', '(', "Digit9", 57},      {';', ':', "Semicolon", 186},
    {'=', '+', "Equal", 187},       {',', '<', "Comma", 188},      {'-', '_', "Minus", 189},
    {'.', '>', "Period", 190},      {'/', '?', "Slash", 191},      {'`', '~', "Backquote", 192},
    {'[', '{', "BracketLeft", 219}, {'\\', '|', "Backslash", 220}, {']', '}', "BracketRight", 221},
    {'\'', '"', "Quote", 222},
});

std::optional<KeyEvent> character_key(char character, bool with_shift = false) {
  const auto byte = static_cast<unsigned char>(character);
  if (byte < 0x80 && std::isalpha(byte) != 0) {
    const auto upper = static_cast<char>(std::toupper(byte));
    const std::string text(1, with_shift ? upper : character);
    return KeyEvent{true, text, fmt::format("Key{}", upper), upper, text, text[0] == upper ? kShift : 0};
  }
  for (const SymbolKey& key : kSymbolKeys) {
    if (character != key.plain && character != key.shifted) continue;
    const std::string text(1, with_shift ? key.shifted : character);
    return KeyEvent{true, text, std::string(key.code), key.key_code, text, text[0] == key.plain ? 0 : kShift};
  }
  return std::nullopt;
}

const NamedKey* named_key(std::string_view name) {
  const auto* found = std::ranges::find_if(kNamedKeys, [name](const NamedKey& key) {
    return equals_ignoring_case(name, key.name) || (!name.empty() && equals_ignoring_case(name, key.alias));
  });
  return found == kNamedKeys.end() ? nullptr : found;
}

KeyEvent key_by_name(std::string_view name, int held) {
  if (const NamedKey* key = named_key(name)) {
    const std::string full(key->name);
    if (full == "Space") return {true, " ", full, key->key_code, " "};
    return {true, full, key->modifier == 0 ? full : full + "Left", key->key_code,
            full == "Enter" ? "\r" : ""};
  }
  if (name.size() == 1) {
    // "Control+A" means the key that is marked A, without Shift.
    const char character = held == 0 ? name[0] : to_lower(name)[0];
    if (auto key = character_key(character, (held & kShift) != 0)) return *key;
  } else if (const auto number = to_lower(name).starts_with('f') ? parse_count(name.substr(1)) : std::nullopt;
             number && *number >= 1 && *number <= 12) {
    const std::string full = fmt::format("F{}", *number);
    return {true, full, full, 111 + static_cast<int>(*number)};
  }
  throw invalid_request(fmt::format(
      R"("keys" has the unknown key {}. Use names such as Enter, Tab, Escape, ArrowDown or Control+A; to type, use "text".)",
      quote(name, 40)));
}

void add_stroke(std::vector<InputEvent>& events, KeyEvent key) {
  events.emplace_back(key);
  key.down = false;
  events.emplace_back(std::move(key));
}

void add_chord(std::vector<InputEvent>& events, std::string_view chord) {
  std::vector<KeyEvent> modifiers;
  int held = 0;
  // From 1, so that a plus sign can itself be the key.
  for (auto plus = chord.find('+', 1); plus != std::string_view::npos; plus = chord.find('+', 1)) {
    const std::string_view name = chord.substr(0, plus);
    if (modifier_bit(name) == 0) {
      throw invalid_request(fmt::format(
          R"("keys" has the unknown modifier {}. Use Control, Shift, Alt or Meta.)", quote(name, 40)));
    }
    held |= modifier_bit(name);
    modifiers.push_back(key_by_name(name, 0));
    modifiers.back().modifiers = held;
    events.emplace_back(modifiers.back());
    chord.remove_prefix(plus + 1);
  }
  KeyEvent key = key_by_name(chord, held);
  key.modifiers |= held;
  if ((held & ~kShift) != 0) key.text.clear();
  add_stroke(events, std::move(key));
  for (; !modifiers.empty(); modifiers.pop_back()) {
    KeyEvent& modifier = modifiers.back();
    modifier.down = false;
    modifier.modifiers &= ~modifier_bit(modifier.key);
    events.emplace_back(modifier);
  }
}

}  // namespace

int modifier_bit(std::string_view name) {
  const NamedKey* key = named_key(name);
  return key == nullptr ? 0 : key->modifier;
}

std::vector<InputEvent> press_keys(std::string_view chords) {
  std::vector<InputEvent> events;
  for (const std::string_view chord : split(chords, ' ')) {
    if (!chord.empty()) add_chord(events, chord);
  }
  return events;
}

std::vector<InputEvent> type_text(std::string_view text) {
  std::vector<InputEvent> events;
  const std::string lines = replace_all(text, "\r\n", "\n");
  for (const char character : lines) {
    if (character == '\n') {
      add_chord(events, "Enter");
    } else if (auto key = character_key(character)) {
      add_stroke(events, std::move(*key));
    } else if (auto* run = events.empty() ? nullptr : std::get_if<TextEvent>(&events.back())) {
      run->text += character;
    } else {
      events.emplace_back(TextEvent{std::string(1, character)});
    }
  }
  return events;
}

}  // namespace glovebox::agent

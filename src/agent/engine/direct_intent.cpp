#include "glovebox/agent/engine/direct_intent.hpp"

#include <algorithm>
#include <array>
#include <cctype>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxNameBytes = 200;
constexpr std::array<std::string_view, 8> kVerbs = {"go",    "click",   "fill",  "select",
                                                    "check", "uncheck", "press", "scroll"};
constexpr std::array<std::pair<std::string_view, std::string_view>, 4> kQuotes = {
    {{"\"", "\""}, {"'", "'"}, {"“", "”"}, {"‘", "’"}}};
constexpr std::array<std::string_view, 4> kModifierKeys = {"Control", "Shift", "Alt", "Meta"};
constexpr std::array<std::string_view, 14> kNamedKeys = {
    "Enter", "Tab",    "Escape",   "Backspace", "Delete",    "Space",     "Home",
    "End",   "PageUp", "PageDown", "ArrowUp",   "ArrowDown", "ArrowLeft", "ArrowRight"};

bool is_blank(char byte) {
  return std::isspace(static_cast<unsigned char>(byte)) != 0;
}

bool starts_with_alphanumeric(std::string_view text) {
  return !text.empty() && std::isalnum(static_cast<unsigned char>(text.front())) != 0;
}

// The text that is still to be read. A `take` that fails consumes nothing.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : rest_(trim(text)) {}

  [[nodiscard]] bool at_end() const { return rest_.empty() || rest_ == "." || rest_ == "!"; }

  bool take_word(std::string_view word) {
    if (!equals_ignoring_case(rest_.substr(0, word.size()), word)) return false;
    const std::string_view next = rest_.substr(word.size());
    if (!next.empty() && !is_blank(next.front()) && next.front() != ',' && !Scanner(next).at_end())
      return false;
    rest_ = trim(next);
    return true;
  }

  // A comma, "and", "then" or several of them, where another step follows.
  bool take_separator() {
    Scanner next = *this;
    const bool comma = next.rest_.starts_with(',');
    if (comma) next.rest_ = trim(next.rest_.substr(1));
    const bool conjunction = next.take_word("and");
    const bool sequence = next.take_word("then");
    const auto follows = [&next](std::string_view verb) { return Scanner(next).take_word(verb); };
    if (!(comma || conjunction || sequence) || std::ranges::none_of(kVerbs, follows)) return false;
    *this = next;
    return true;
  }

  std::optional<std::string> take_quoted() {
    for (const auto& [open, close] : kQuotes) {
      if (!rest_.starts_with(open)) continue;
      auto end = rest_.find(close, open.size());
      // An apostrophe, as in 'O'Brien', does not close.
      while (end != std::string_view::npos && starts_with_alphanumeric(rest_.substr(end + close.size()))) {
        end = rest_.find(close, end + 1);
      }
      if (end == std::string_view::npos) break;
      std::string value(rest_.substr(open.size(), end - open.size()));
      rest_ = trim(rest_.substr(end + close.size()));
      return value;
    }
    return std::nullopt;
  }

  // `with "VALUE"`
  std::optional<std::string> take_value() {
    Scanner next = *this;
    auto value = next.take_word("with") ? next.take_quoted() : std::nullopt;
    if (value) *this = next;
    return value;
  }

  // Quoted text, or else the words up to a value or the next step. Empty if it is too long.
  std::string take_phrase(std::size_t max_bytes) {
    if (auto quoted = take_quoted()) return *quoted;
    for (std::size_t length = 0; length <= std::min(rest_.size(), max_bytes); ++length) {
      Scanner next(rest_.substr(length));
      const bool between_words = length < rest_.size() && (is_blank(rest_[length]) || rest_[length] == ',');
      if (next.at_end() ||
          (between_words && (Scanner(next).take_separator() || Scanner(next).take_value()))) {
        const std::string phrase(trim(rest_.substr(0, length)));
        *this = next;
        return phrase;
      }
    }
    return "";
  }

 private:
  std::string_view rest_;
};

template <std::size_t kCount>
std::string spelled_as_in(const std::array<std::string_view, kCount>& names, std::string_view word) {
  const auto found =
      std::ranges::find_if(names, [word](auto name) { return equals_ignoring_case(name, word); });
  return found == names.end() ? "" : std::string(*found);
}

// "ctrl+a" as "Control+a". Empty for what is no key, as in "press the red button".
std::string key_combination(std::string_view typed) {
  std::string combination;
  const auto parts = split(typed, '+');
  for (std::size_t index = 0; index + 1 < parts.size(); ++index) {
    const std::string_view part = trim(parts[index]);
    const std::string modifier =
        equals_ignoring_case(part, "ctrl") ? "Control" : spelled_as_in(kModifierKeys, part);
    if (modifier.empty()) return "";
    combination += modifier + "+";
  }
  const std::string last = to_lower(trim(parts.back()));
  std::string key = spelled_as_in(kNamedKeys, last == "esc" ? "escape" : last);
  if (last.size() == 1) key = trim(parts.back());
  if (last.starts_with('f') && parse_count(last.substr(1)).value_or(99) <= 12) key = "F" + last.substr(1);
  return key.empty() ? "" : combination + key;
}

std::optional<DirectStep> fill_step(const std::string& name, const Json& value, ControlUse use) {
  if (name.empty()) return std::nullopt;
  const Json field = {{"target", name}, {"value", value}};
  return DirectStep{"browser_fill", {{"fields", Json::array({field})}}, name, use};
}

std::optional<DirectStep> parse_go(Scanner& text) {
  for (const char* direction : {"back", "forward"}) {
    if (text.take_word(direction)) return DirectStep{"browser_navigate", {{"go", direction}}};
  }
  if (!text.take_word("to")) return std::nullopt;
  const std::string url = text.take_phrase(8192);
  // "go to settings" names a place on the page.
  const bool is_address = url.find_first_of(".:") != std::string::npos || url.starts_with("localhost");
  if (!is_address || std::ranges::any_of(url, is_blank)) return std::nullopt;
  return DirectStep{"browser_navigate", {{"url", url}}};
}

std::optional<DirectStep> parse_step(Scanner& text) {
  if (text.take_word("go")) return parse_go(text);
  if (text.take_word("check")) return fill_step(text.take_phrase(kMaxNameBytes), true, ControlUse::kCheck);
  if (text.take_word("uncheck")) return fill_step(text.take_phrase(kMaxNameBytes), false, ControlUse::kCheck);
  if (text.take_word("click")) {
    const std::string name = text.take_phrase(kMaxNameBytes);
    if (!name.empty()) return DirectStep{"browser_click", {{"target", name}}, name, ControlUse::kClick};
  } else if (text.take_word("fill")) {
    const std::string name = text.take_phrase(kMaxNameBytes);
    if (const auto value = text.take_value()) return fill_step(name, *value, ControlUse::kFill);
  } else if (text.take_word("select")) {
    const auto value = text.take_quoted();
    if (value && text.take_word("in"))
      return fill_step(text.take_phrase(kMaxNameBytes), *value, ControlUse::kFill);
  } else if (text.take_word("press")) {
    const std::string keys = key_combination(text.take_phrase(kMaxNameBytes));
    if (!keys.empty()) return DirectStep{"browser_press", {{"keys", keys}}};
  } else if (text.take_word("scroll")) {
    for (const char* direction : {"up", "down", "left", "right"}) {
      if (text.take_word(direction)) return DirectStep{"browser_scroll", {{"direction", direction}}};
    }
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::vector<DirectStep>> parse_direct_intent(std::string_view intent) {
  Scanner text(intent);
  std::vector<DirectStep> steps;
  do {
    auto step = parse_step(text);
    if (!step) return std::nullopt;
    steps.push_back(std::move(*step));
  } while (text.take_separator());
  if (!text.at_end()) return std::nullopt;
  return steps;
}

std::optional<std::vector<DirectStep>> direct_steps_of(const TurnSpec& spec) {
  if (spec.data.empty()) return parse_direct_intent(spec.intent);
  auto steps = parse_direct_intent(spec.marked_intent);
  if (!steps) return steps;
  for (DirectStep& step : *steps) {
    step.arguments = fill_placeholders_in(std::move(step.arguments), spec.data);
    step.control = fill_placeholders(step.control, spec.data);
  }
  return steps;
}

}  // namespace glovebox::agent

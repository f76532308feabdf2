#include <fmt/format.h>

#include <algorithm>
#include <cctype>

#include "glovebox/agent/replay/intent_parameters.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// Whatever the kind of string around it, the result has nothing that could end it.
std::string escaped_for_python(std::string_view value) {
  std::string text;
  for (const unsigned char byte : value) {
    const bool is_plain =
        byte >= 0x80 || std::isalnum(byte) != 0 ||
        std::string_view(" .,-_@:/+").find(static_cast<char>(byte)) != std::string_view::npos;
    text += is_plain ? std::string(1, static_cast<char>(byte)) : fmt::format("\\x{:02x}", byte);
  }
  return text;
}

}  // namespace

std::string IntentParameters::parameterize_python(std::string_view script) const {
  std::string text = escape_placeholders(script);
  for (std::size_t index = 0; index < values().size(); ++index) {
    const std::string& value = values()[index];
    if (value.empty() || value.find('\\') != std::string::npos) continue;
    for (const char mark : {'"', '\''}) {
      const std::string literal = mark + value + mark;
      // In a raw string the escapes would stay as they are.
      if (to_lower(text).find(to_lower("r" + literal)) == std::string::npos)
        text = replace_all(text, literal, mark + placeholder_for(index) + mark);
    }
  }
  return text;
}

std::string IntentParameters::fill_python(std::string_view templated) const {
  std::vector<std::string> escaped(values().size());
  std::ranges::transform(values(), escaped.begin(), escaped_for_python);
  return fill_placeholders(templated, escaped);
}

std::set<std::size_t> IntentParameters::left_in_python(std::string_view templated) const {
  const std::string rest = fill_placeholders(templated, std::vector<std::string>(values().size()));
  return placeholders_in(parameterize_shown(rest));
}

}  // namespace glovebox::agent

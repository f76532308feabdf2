#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace glovebox {

// An intent apart from its quoted values and secrets, which are its parameters.
struct IntentPattern {
  std::string text;  // with a placeholder in the place of each
  std::vector<std::string> values;
};

IntentPattern pattern_of(std::string_view intent);

// "⟦1⟧" for the first parameter, and "⟦1%⟧" for it as a URL has it.
std::string placeholder_for(std::size_t index, bool in_url = false);
// So that nothing in the text can pass for a placeholder.
std::string escape_placeholders(std::string_view text);
// The text with each placeholder replaced by its value, and the escapes undone.
std::string fill_placeholders(std::string_view text, const std::vector<std::string>& values);

// A URL's scheme, host and port. Empty for one that is not of the web.
std::string site_of_url(std::string_view url);

}  // namespace glovebox

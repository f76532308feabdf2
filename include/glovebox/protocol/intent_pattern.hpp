#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox {

// An intent apart from its quoted values and secrets, which are its parameters.
struct IntentPattern {
  std::string text;  // with a placeholder in the place of each
  std::vector<std::string> values;
};

IntentPattern pattern_of(std::string_view intent);
// Where the intent has them, with their quotes or braces.
std::vector<std::string_view> enclosed_parts_of(std::string_view intent);
// For an intent that has placeholders for its data. Whatever the data holds, the pattern's text is the same.
IntentPattern pattern_of_marked(std::string_view marked, const std::vector<std::string>& data);
// A pattern's text with its values put back in double quotes, with JSON's escapes.
std::string quoted_form(const IntentPattern& pattern);

// In lower case, and without punctuation. Bytes past ASCII count as letters.
std::vector<std::string> words_of(std::string_view text);

// "⟦1⟧" for the first parameter, and "⟦1%⟧" for it as a URL has it.
std::string placeholder_for(std::size_t index, bool in_url = false);
// So that nothing in the text can pass for a placeholder.
std::string escape_placeholders(std::string_view text);
// The text with each placeholder replaced by its value, and the escapes undone.
std::string fill_placeholders(std::string_view text, const std::vector<std::string>& values);
// The same for every string in it.
Json fill_placeholders_in(Json value, const std::vector<std::string>& values);

// A URL's scheme, host and port. Empty for one that is not of the web.
std::string site_of_url(std::string_view url);

}  // namespace glovebox

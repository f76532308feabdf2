#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text as editors, shells and clipboards leave it.
namespace glovebox {

// Converts UTF-8 or UTF-16, with or without a BOM, to UTF-8 without one. Returns nothing for broken UTF-16.
std::optional<std::string> decode_saved_text(std::string bytes);

// Trims white space, and also no-break spaces, zero-width spaces and BOMs.
std::string_view trim_pasted(std::string_view text);

// Trims as trim_pasted does, and removes one pair of straight or curly quotes around the whole text.
std::string_view unquote(std::string_view text);

}  // namespace glovebox

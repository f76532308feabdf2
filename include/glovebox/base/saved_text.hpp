#pragma once

#include <optional>
#include <string>
#include <string_view>

// Text as editors, shells and clipboards leave it.
namespace glovebox {

// UTF-8 without a BOM, from UTF-8 or UTF-16 with or without one. Nothing if it is broken UTF-16.
std::optional<std::string> decode_saved_text(std::string bytes);

// Without the space around it, of the invisible kinds too.
std::string_view trim_pasted(std::string_view text);

// The same, and without one pair of straight or curly quotes around the whole of it.
std::string_view unquote(std::string_view text);

}  // namespace glovebox

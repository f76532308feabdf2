#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

// Text as editors, shells and clipboards leave it.
namespace glovebox {

// Converts UTF-8 or UTF-16, with or without a BOM, to UTF-8 without one. Returns nothing for broken UTF-16.
std::optional<std::string> decode_saved_text(std::string_view bytes);

// The same for text that arrives in pieces, or whose sender has named its encoding.
class SavedTextDecoder {
 public:
  // Throws invalid_request for an encoding that is not known.
  explicit SavedTextDecoder(const std::string& encoding = "");

  // The text that these bytes complete. Give it no bytes at the end. Nothing if they do not fit the encoding.
  std::optional<std::string> feed(std::string_view bytes);

 private:
  std::shared_ptr<void> converter_;  // null for UTF-8
  std::string unread_;
  bool has_begun_ = false;
};

// Trims white space, and also no-break spaces, zero-width spaces and BOMs.
std::string_view trim_pasted(std::string_view text);

// Trims as trim_pasted does, and removes one pair of straight or curly quotes around the whole text.
std::string_view unquote(std::string_view text);

}  // namespace glovebox

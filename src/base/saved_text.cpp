#include "glovebox/base/saved_text.hpp"

#include <iconv.h>

#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

// iconv cannot tell the byte order without a BOM. The first character is then taken to be ASCII, so the
// place of its zero byte gives the order.
const char* utf16_flavour(std::string_view bytes) {
  if (bytes.size() < 2) return nullptr;
  if (bytes.starts_with("\xFF\xFE") || (bytes[0] != 0 && bytes[1] == 0)) return "UTF-16LE";
  if (bytes.starts_with("\xFE\xFF") || (bytes[0] == 0 && bytes[1] != 0)) return "UTF-16BE";
  return nullptr;
}

}  // namespace

std::optional<std::string> decode_saved_text(std::string bytes) {
  if (const char* flavour = utf16_flavour(bytes)) {
    std::string text(bytes.size() * 2, '\0');
    char* input = bytes.data();
    char* output = text.data();
    std::size_t input_left = bytes.size();
    std::size_t output_left = text.size();
    iconv_t converter = ::iconv_open("UTF-8", flavour);
    ::iconv(converter, &input, &input_left, &output, &output_left);
    ::iconv_close(converter);
    if (input_left > 0) return std::nullopt;
    bytes = text.substr(0, text.size() - output_left);
  }
  if (bytes.starts_with(kByteOrderMark)) bytes.erase(0, kByteOrderMark.size());
  return bytes;
}

std::string_view trim_pasted(std::string_view text) {
  for (std::size_t before = std::string_view::npos; text.size() != before;) {
    before = text.size();
    text = trim(text);
    for (const std::string_view space : {"\u00A0", "\u200B", "\uFEFF"}) {
      if (text.starts_with(space)) text.remove_prefix(space.size());
      if (text.ends_with(space)) text.remove_suffix(space.size());
    }
  }
  return text;
}

std::string_view unquote(std::string_view text) {
  text = trim_pasted(text);
  using Pair = std::pair<std::string_view, std::string_view>;
  for (const auto& [open, close] : {Pair("\"", "\""), Pair("'", "'"), Pair("“", "”"), Pair("‘", "’")}) {
    if (text.size() < open.size() + close.size() || !text.starts_with(open) || !text.ends_with(close))
      continue;
    const std::string_view inside = text.substr(open.size(), text.size() - open.size() - close.size());
    if (inside.find(close) == std::string_view::npos) return trim_pasted(inside);
  }
  return text;
}

}  // namespace glovebox

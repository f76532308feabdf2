#include "glovebox/base/saved_text.hpp"

#include <iconv.h>

#include <bit>
#include <utility>

#include "glovebox/base/error.hpp"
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

std::shared_ptr<void> converter_from(const std::string& encoding) {
  iconv_t converter = ::iconv_open("UTF-8", encoding.c_str());
  if (std::bit_cast<std::intptr_t>(converter) == -1)
    throw invalid_request(quote(encoding) + " is not a known encoding. Send the text as UTF-8.");
  return {converter, ::iconv_close};
}

}  // namespace

SavedTextDecoder::SavedTextDecoder(const std::string& encoding)
    : converter_(encoding.empty() ? nullptr : converter_from(encoding)) {}

std::optional<std::string> SavedTextDecoder::feed(std::string_view bytes) {
  constexpr std::size_t kLongestCharacter = 4;
  unread_ += bytes;
  if (!has_begun_ && !bytes.empty() && unread_.size() < kLongestCharacter) return "";
  const bool is_first = !std::exchange(has_begun_, true);
  if (const char* flavour = is_first ? utf16_flavour(unread_) : nullptr) converter_ = converter_from(flavour);
  std::string text = std::exchange(unread_, {});
  if (converter_) {
    std::string converted(text.size() * kLongestCharacter, '\0');
    char* input = text.data();
    char* output = converted.data();
    std::size_t input_left = text.size();
    std::size_t output_left = converted.size();
    ::iconv(converter_.get(), &input, &input_left, &output, &output_left);
    if (input_left >= (bytes.empty() ? 1 : kLongestCharacter)) return std::nullopt;
    unread_.assign(input, input_left);
    text = converted.substr(0, converted.size() - output_left);
  }
  if (is_first && text.starts_with(kByteOrderMark)) text.erase(0, kByteOrderMark.size());
  return text;
}

std::optional<std::string> decode_saved_text(std::string_view bytes) {
  SavedTextDecoder decoder;
  std::optional<std::string> text = decoder.feed(bytes);
  const std::optional<std::string> rest = decoder.feed("");
  if (!text || !rest) return std::nullopt;
  *text += *rest;
  return text;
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

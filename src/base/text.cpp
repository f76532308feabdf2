#include "glovebox/base/text.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>
#include <utf8cpp/utf8/core.h>

#include <algorithm>
#include <charconv>
#include <numeric>

#include "glovebox/base/json.hpp"

namespace glovebox {
namespace {

// Debian's Abseil has a string_view of its own.
absl::string_view to_absl(std::string_view text) {
  return {text.data(), text.size()};
}

std::string_view from_absl(absl::string_view text) {
  return {text.data(), text.size()};
}

bool is_continuation(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0U) == 0x80U;
}

bool is_base64_digit(char byte) {
  return absl::ascii_isalnum(byte) || byte == '+' || byte == '/';
}

std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t column = 1; column <= to.size(); ++column) {
      const std::size_t replaced =
          diagonal + (absl::ascii_tolower(letter) == absl::ascii_tolower(to[column - 1]) ? 0 : 1);
      diagonal = row[column];
      row[column] = std::min({replaced, row[column] + 1, row[column - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::string_view trim(std::string_view text) {
  return from_absl(absl::StripAsciiWhitespace(to_absl(text)));
}

std::string to_lower(std::string_view text) {
  return absl::AsciiStrToLower(to_absl(text));
}

bool equals_ignoring_case(std::string_view left, std::string_view right) {
  return absl::EqualsIgnoreCase(to_absl(left), to_absl(right));
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  if (text.empty()) return {text};  // Abseil finds no piece in a null view
  std::vector<std::string_view> pieces;
  for (const auto piece : absl::StrSplit(to_absl(text), separator)) pieces.push_back(from_absl(piece));
  return pieces;
}

std::string replace_all(std::string_view text, std::string_view from, std::string_view to) {
  return absl::StrReplaceAll(to_absl(text), {{to_absl(from), to_absl(to)}});
}

std::optional<std::int64_t> parse_count(std::string_view text) {
  std::int64_t count = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), count);
  if (problem != std::errc() || end != text.end() || text.front() == '-') return std::nullopt;
  return count;
}

std::optional<double> parse_amount(std::string_view text) {
  double amount = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), amount);
  if (problem != std::errc() || end != text.end() || !(amount >= 0)) return std::nullopt;
  return amount;
}

std::optional<std::size_t> find_invalid_utf8(std::string_view text) {
  const std::size_t offset = utf8::find_invalid(text.begin(), text.end()) - text.begin();
  return offset < text.size() ? std::optional(offset) : std::nullopt;
}

std::string clip(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && is_continuation(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "…";
}

std::string quote(std::string_view text, std::size_t max_bytes) {
  return to_text(clip(text, max_bytes));
}

std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates) {
  word = word.substr(0, 100);
  return std::ranges::min(candidates, {},
                          [word](std::string_view known) { return edit_distance(word, known); });
}

// FNV-1a.
std::string fingerprint_of(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

std::string to_hex(std::string_view bytes) {
  return absl::BytesToHexString(to_absl(bytes));
}

std::string to_base64(std::string_view bytes) {
  return absl::Base64Escape(to_absl(bytes));
}

std::string from_base64(std::string_view text) {
  std::size_t digits = std::ranges::find_if_not(text, is_base64_digit) - text.begin();
  if (digits % 4 == 1) --digits;  // a last digit alone holds no whole byte, and Abseil would refuse it
  std::string bytes;
  absl::Base64Unescape(to_absl(text.substr(0, digits)), &bytes);
  return bytes;
}

}  // namespace glovebox

#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace glovebox {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

std::string_view trim(std::string_view text);
std::string to_lower(std::string_view text);  // ASCII only
bool equals_ignoring_case(std::string_view left, std::string_view right);
std::vector<std::string_view> split(std::string_view text, char separator);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);

// Decimal digits and nothing else.
std::optional<std::int64_t> parse_count(std::string_view text);

// A number that is not negative, and nothing else.
std::optional<double> parse_amount(std::string_view text);

// The offset of the first byte that is not valid UTF-8.
std::optional<std::size_t> find_invalid_utf8(std::string_view text);

// At most `max_bytes` of the text, cut between characters, and then "…" if anything was cut.
std::string clip(std::string_view text, std::size_t max_bytes);

// Somebody else's text as a JSON string, clipped, so that it cannot pass for part of a message or a log.
std::string quote(std::string_view text, std::size_t max_bytes = 200);

// The candidate that is the fewest edits away. There must be at least one.
std::string_view nearest(std::string_view word, const std::vector<std::string_view>& candidates);

// A hash that is the same in every build, so that it can be stored. It is not cryptographic.
std::string fingerprint_of(std::string_view text);

std::string to_hex(std::string_view bytes);
std::string to_base64(std::string_view bytes);
// Decodes up to the first byte outside the base64 alphabet, so padding is optional and nothing is refused.
std::string from_base64(std::string_view text);

}  // namespace glovebox

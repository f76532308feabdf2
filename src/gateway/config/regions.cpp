#include "glovebox/gateway/config/regions.hpp"

#include <absl/time/time.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

bool has_only_letters(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return std::isalpha(byte) != 0; });
}

// In lower case, but for its first `capitals` letters.
std::string capitalized(std::string_view text, std::size_t capitals) {
  std::string result = to_lower(text);
  for (std::size_t at = 0; at < capitals; ++at)
    result[at] = static_cast<char>(std::toupper(static_cast<unsigned char>(result[at])));
  return result;
}

// The capital keeps out the database's copies and indexes, such as posix/ and zone.tab.
bool is_zone_part(std::string_view part) {
  const auto is_plain = [](unsigned char byte) {
    return std::isalnum(byte) != 0 || byte == '_' || byte == '-' || byte == '+';
  };
  return !part.empty() && std::isupper(static_cast<unsigned char>(part.front())) != 0 &&
         std::ranges::all_of(part, is_plain);
}

}  // namespace

std::string checked_locale(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '-');
  std::size_t taken = 0;
  const auto next_is_word_of = [&](std::size_t length) {
    return taken < parts.size() && parts[taken].size() == length && has_only_letters(parts[taken]);
  };
  std::string locale;
  if (next_is_word_of(2) || next_is_word_of(3)) {
    locale = to_lower(parts[taken++]);
    if (next_is_word_of(4)) locale += "-" + capitalized(parts[taken++], 1);
    const bool is_area_number = taken < parts.size() && parts[taken].size() == 3 && parse_count(parts[taken]);
    if (next_is_word_of(2) || is_area_number) locale += "-" + capitalized(parts[taken++], 2);
  }
  if (locale.empty() || taken != parts.size())
    throw invalid_request(quote(text) +
                          R"( is not a language tag. Write it like "nb-NO", "de" or "zh-Hant-TW".)");
  return locale;
}

// Chromium misreads short names such as CET, so only UTC may lack an area.
std::string checked_time_zone(std::string_view text) {
  if (text == "UTC") return "UTC";
  const std::filesystem::path database = "/usr/share/zoneinfo";
  std::error_code unreadable;
  if (!std::filesystem::is_directory(database, unreadable))
    throw invalid_request(
        "the gateway's machine has no list of time zones. Install the package tzdata there.");
  const std::vector<std::string_view> parts = split(text, '/');
  if (parts.size() < 2 || !std::ranges::all_of(parts, is_zone_part) ||
      !std::filesystem::is_regular_file(database / text, unreadable)) {
    throw invalid_request(
        quote(text) +
        R"( is not a time zone. Write an IANA name, like "Europe/Oslo" or "America/New_York", or "UTC".)");
  }
  return std::string(text);
}

std::string describe_moment(std::int64_t unix_ms, const std::string& time_zone) {
  absl::TimeZone zone;
  absl::LoadTimeZone(time_zone, &zone);
  return absl::FormatTime("%A %Y-%m-%d, %H:%M in ", absl::FromUnixMillis(unix_ms), zone) + zone.name();
}

}  // namespace glovebox::gateway

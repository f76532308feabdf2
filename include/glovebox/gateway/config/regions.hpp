#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Locales and time zones, as settings and sessions name them. The checks throw invalid_request.
namespace glovebox::gateway {

// A language with an optional script and region, in its usual letter case: "zh-hant-tw" is "zh-Hant-TW".
std::string checked_locale(std::string_view text);

// "UTC", or an Area/Place of this machine's time zone database.
std::string checked_time_zone(std::string_view text);

// Such as "Thursday 2031-11-20, 14:05 in Europe/Oslo". In UTC if the machine no longer knows the zone.
std::string describe_moment(std::int64_t unix_ms, const std::string& time_zone);

}  // namespace glovebox::gateway

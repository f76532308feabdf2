#pragma once

#include <string>
#include <string_view>

// Locales and time zones, as settings and sessions name them. Both functions throw invalid_request.
namespace glovebox::gateway {

// A language with an optional script and region, in its usual letter case: "zh-hant-tw" is "zh-Hant-TW".
std::string checked_locale(std::string_view text);

// "UTC", or an Area/Place of this machine's time zone database.
std::string checked_time_zone(std::string_view text);

}  // namespace glovebox::gateway

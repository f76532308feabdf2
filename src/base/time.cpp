#include "glovebox/base/time.hpp"

// g++ 12 wrongly warns of a variable in date's parser.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#include <date/date.h>
#pragma GCC diagnostic pop
#include <fmt/chrono.h>

#include <sstream>

#include "glovebox/base/text.hpp"

namespace glovebox {

std::int64_t now_ms() {
  const auto since_epoch = std::chrono::system_clock::now().time_since_epoch();
  return std::chrono::duration_cast<std::chrono::milliseconds>(since_epoch).count();
}

std::string to_rfc3339(std::int64_t unix_ms) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}.{:03}Z", fmt::gmtime(unix_ms / 1000), unix_ms % 1000);
}

std::optional<std::int64_t> parse_rfc3339(std::string_view text) {
  // The library also takes short fields and trailing text, so the shape is checked first.
  std::string shape = to_lower(text);
  for (char& byte : shape) byte = byte >= '0' && byte <= '9' ? '0' : byte;
  if (!shape.starts_with("0000-00-00t00:00:00")) return std::nullopt;
  const bool has_fraction = shape.compare(19, 2, ".0") == 0;
  const std::size_t zone_at = has_fraction ? std::min(shape.find_first_not_of('0', 20), shape.size()) : 19;
  const std::string zone = shape.substr(zone_at);
  if (zone != "z" && zone != "+00:00" && zone != "-00:00") return std::nullopt;

  // The library refuses a leap second, so it is read as the second before, plus one.
  const bool is_leap_second = text.substr(17, 2) == "60";
  std::istringstream input(fmt::format("{} {}{}.{:0<3.3}{}", text.substr(0, 10), text.substr(11, 6),
                                       is_leap_second ? "59" : text.substr(17, 2),
                                       has_fraction ? text.substr(20, zone_at - 20) : "",
                                       zone == "z" ? "+00:00" : text.substr(zone_at)));
  date::sys_time<std::chrono::milliseconds> time;
  if (!(input >> date::parse("%F %T%Ez", time))) return std::nullopt;
  if (is_leap_second) time += std::chrono::seconds(1);
  if (time < date::sys_days() || time >= date::sys_days(date::year(10000) / 1 / 1)) return std::nullopt;
  return time.time_since_epoch().count();
}

}  // namespace glovebox

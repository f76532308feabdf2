#include "glovebox/base/time.hpp"

#include <fmt/chrono.h>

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
  using namespace std::chrono;
  std::string shape = to_lower(text);
  for (char& byte : shape) byte = byte >= '0' && byte <= '9' ? '0' : byte;
  const auto number = [text](std::size_t at, std::size_t digits) {
    return static_cast<int>(parse_count(text.substr(at, digits)).value_or(0));
  };
  if (!shape.starts_with("0000-00-00t00:00:00")) return std::nullopt;
  const std::size_t zone_at = shape.find_first_not_of('0', shape.compare(19, 2, ".0") == 0 ? 20 : 19);
  const std::string zone = zone_at == std::string::npos ? "" : shape.substr(zone_at);
  if ((zone != "z" && zone != "+00:00" && zone != "-00:00") || shape[19] == '0') return std::nullopt;

  const year_month_day date{year(number(0, 4)), month(number(5, 2)), day(number(8, 2))};
  if (!date.ok() || number(11, 2) > 23 || number(14, 2) > 59 || number(17, 2) > 60) return std::nullopt;
  sys_time<milliseconds> time =
      sys_days(date) + hours(number(11, 2)) + minutes(number(14, 2)) + std::chrono::seconds(number(17, 2));
  if (zone_at > 19) {
    const std::string fraction = std::string(text.substr(20, zone_at - 20)) + "00";
    time += milliseconds(parse_count(fraction.substr(0, 3)).value_or(0));
  }
  if (zone != "z") {
    time += (zone[0] == '+' ? -1 : 1) * (hours(number(zone_at + 1, 2)) + minutes(number(zone_at + 4, 2)));
  }
  if (time < sys_days() || time >= sys_days(year(10000) / 1 / 1)) return std::nullopt;
  return time.time_since_epoch().count();
}

}  // namespace glovebox

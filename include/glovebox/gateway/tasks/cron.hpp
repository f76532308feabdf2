#pragma once

#include <bitset>
#include <cstdint>
#include <optional>
#include <string>

namespace glovebox::gateway {

// The five fields of a crontab's line, in a time zone.
class Cron {
 public:
  // Throws invalid_request. The zone must have been checked.
  Cron(std::string_view expression, std::string time_zone);

  // A time that the clock skips fires when the clock jumps. One that comes twice fires the first time, and
  // again only if every hour is named. Nothing for a day that never comes, such as 30 February.
  [[nodiscard]] std::optional<std::int64_t> next_after(std::int64_t unix_ms) const;

 private:
  using Values = std::bitset<60>;

  [[nodiscard]] bool has_day(int month, int day, int weekday) const;

  Values minutes_;
  Values hours_;
  Values days_;
  Values months_;
  Values weekdays_;  // from Sunday
  bool takes_either_day_ = false;
  std::string time_zone_;
};

}  // namespace glovebox::gateway

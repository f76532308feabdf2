#include "glovebox/gateway/tasks/cron.hpp"

#include <absl/strings/str_split.h>
#include <absl/time/time.h>
#include <fmt/format.h>

#include <map>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// From one 29 February to the next can be eight years.
constexpr int kMostDaysAhead = 8 * 366;
constexpr int kHoursInDay = 24;
constexpr int kMinutesInHour = 60;

struct CronField {
  std::string_view name;
  int least;
  int most;
  std::string_view names;  // of its values from the least, with three letters each
};

int cron_value(std::string_view text, const CronField& field) {
  const std::size_t named = text.size() == 3 ? field.names.find(to_lower(text)) : std::string_view::npos;
  if (named != std::string_view::npos && named % 3 == 0) return field.least + static_cast<int>(named / 3);
  const std::int64_t number = parse_count(text).value_or(-1);
  if (number < field.least || number > field.most)
    throw invalid_request(fmt::format("the {} must be from {} to {}, not {}.", field.name, field.least,
                                      field.most, quote(text, 40)));
  return static_cast<int>(number);
}

std::bitset<60> cron_values(std::string_view list, const CronField& field) {
  std::bitset<60> values;
  for (const std::string_view item : split(list, ',')) {
    const std::size_t slash = item.find('/');
    const bool has_step = slash != std::string_view::npos;
    const int step = has_step ? cron_value(item.substr(slash + 1), {"step", 1, field.most, ""}) : 1;
    const std::string_view range = item.substr(0, slash);
    const std::size_t dash = range.find('-');
    const int first = range == "*" ? field.least : cron_value(range.substr(0, dash), field);
    int last = range == "*" || has_step ? field.most : first;
    if (dash != std::string_view::npos) last = cron_value(range.substr(dash + 1), field);
    if (last == 0 && first > 0 && field.most == 7) last = 7;  // as in sat-sun
    if (last < first)
      throw invalid_request(
          fmt::format("the range {} runs backwards. Write it as two, with a comma.", quote(range, 40)));
    for (int value = first; value <= last; value += step) values.set(static_cast<std::size_t>(value));
  }
  return values;
}

}  // namespace

Cron::Cron(std::string_view expression, std::string time_zone) : time_zone_(std::move(time_zone)) {
  static const std::map<std::string_view, std::string_view> shorthands = {{"@hourly", "0 * * * *"},
                                                                          {"@daily", "0 0 * * *"},
                                                                          {"@weekly", "0 0 * * 0"},
                                                                          {"@monthly", "0 0 1 * *"},
                                                                          {"@yearly", "0 0 1 1 *"}};
  const auto shorthand = shorthands.find(trim(expression));
  const std::string line(shorthand == shorthands.end() ? expression : shorthand->second);
  const std::vector<std::string> fields = absl::StrSplit(line, absl::ByAnyChar(" \t\r\n"), absl::SkipEmpty());
  if (fields.size() != 5)
    throw invalid_request(R"(write five fields: minute, hour, day, month and weekday, like "0 7 * * 1-5".)");
  minutes_ = cron_values(fields[0], {"minute", 0, kMinutesInHour - 1, ""});
  hours_ = cron_values(fields[1], {"hour", 0, kHoursInDay - 1, ""});
  days_ = cron_values(fields[2], {"day", 1, 31, ""});
  months_ = cron_values(fields[3], {"month", 1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"});
  weekdays_ = cron_values(fields[4], {"weekday", 0, 7, "sunmontuewedthufrisat"});
  if (weekdays_[7]) weekdays_.set(0);
  takes_either_day_ = !fields[2].starts_with('*') && !fields[4].starts_with('*');
}

bool Cron::has_day(int month, int day, int weekday) const {
  return months_[month] &&
         (takes_either_day_ ? days_[day] || weekdays_[weekday] : days_[day] && weekdays_[weekday]);
}

std::optional<std::int64_t> Cron::next_after(std::int64_t unix_ms) const {
  absl::TimeZone zone;
  absl::LoadTimeZone(time_zone_, &zone);
  const absl::Time now = absl::FromUnixMillis(unix_ms);
  absl::Time next = absl::InfiniteFuture();
  const auto consider = [&](absl::Time time) { next = time > now ? std::min(next, time) : next; };
  // The clock may go back over midnight, so the days on both sides count too.
  absl::CivilDay day = absl::ToCivilDay(now, zone) - 1;
  for (absl::CivilDay last = day + kMostDaysAhead; day <= last; ++day) {
    const int weekday = (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;
    if (!has_day(day.month(), day.day(), weekday)) continue;
    for (int minute = 0; minute < kHoursInDay * kMinutesInHour; ++minute) {
      if (!hours_[minute / kMinutesInHour] || !minutes_[minute % kMinutesInHour]) continue;
      const absl::TimeZone::TimeInfo time = zone.At(absl::CivilMinute(day) + minute);
      consider(time.kind == absl::TimeZone::TimeInfo::SKIPPED ? time.trans : time.pre);
      if (time.kind == absl::TimeZone::TimeInfo::REPEATED && hours_.count() == kHoursInDay)
        consider(time.post);
    }
    if (next != absl::InfiniteFuture()) last = std::min(last, day + 1);
  }
  return next == absl::InfiniteFuture() ? std::nullopt : std::optional(absl::ToUnixMillis(next));
}

}  // namespace glovebox::gateway

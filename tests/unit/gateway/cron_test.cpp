#include "glovebox/gateway/tasks/cron.hpp"

#include "glovebox/base/time.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

// The next times in UTC, as "MM-DD hh:mm".
std::vector<std::string> firings(std::string_view line, const char* zone, const std::string& after,
                                 int count) {
  const Cron cron(line, zone);
  std::vector<std::string> times;
  for (std::int64_t at = parse_rfc3339(after + ":00Z").value_or(0); count-- > 0;) {
    at = cron.next_after(at).value_or(0);
    times.push_back(to_rfc3339(at).substr(5, 11).replace(5, 1, " "));
  }
  return times;
}

}  // namespace

TEST(Cron, TakesNamesListsRangesAndSteps) {
  EXPECT_THAT(firings("0 7 * * MON-fri", "Europe/Oslo", "2027-01-01T06:00", 2),
              ElementsAre("01-04 06:00", "01-05 06:00"));
  EXPECT_THAT(firings("10-40/20,55 0 * feb sat-sun", "UTC", "2027-01-01T00:00", 4),
              ElementsAre("02-06 00:10", "02-06 00:30", "02-06 00:55", "02-07 00:10"));
  EXPECT_THAT(firings("@monthly", "Asia/Kolkata", "2027-01-01T00:00", 1), ElementsAre("01-31 18:30"));
}

TEST(Cron, ADayAndAWeekdayEachCountAsInACrontab) {
  EXPECT_THAT(firings("0 0 13 * fri", "UTC", "2027-01-02T00:00", 3),
              ElementsAre("01-08 00:00", "01-13 00:00", "01-15 00:00"));
}

TEST(Cron, ATimeThatSummerSkipsFiresOnceAtTheJump) {
  EXPECT_THAT(firings("15,45 2 * * *", "Europe/Oslo", "2027-03-27T12:00", 2),
              ElementsAre("03-28 01:00", "03-29 00:15"));
}

TEST(Cron, ATimeThatComesTwiceFiresOnceUnlessEveryHourDoes) {
  EXPECT_THAT(firings("30 2 * * *", "Europe/Oslo", "2027-10-30T12:00", 2),
              ElementsAre("10-31 00:30", "11-01 01:30"));
  EXPECT_THAT(firings("30 * * * *", "Europe/Oslo", "2027-10-31T00:00", 3),
              ElementsAre("10-31 00:30", "10-31 01:30", "10-31 02:30"));
}

TEST(Cron, NamesItsMistakes) {
  EXPECT_FALSE(Cron("0 0 30 2 *", "UTC").next_after(0));
  EXPECT_THAT(error_of([] { Cron("0 0 7 * * ?", "UTC"); }), HasSubstr("five fields"));
  EXPECT_THAT(error_of([] { Cron("0 22-2 * * *", "UTC"); }), HasSubstr("runs backwards"));
  EXPECT_THAT(error_of([] { Cron("*/0 * * * *", "UTC"); }), HasSubstr("step must be from 1"));
}

}  // namespace glovebox::gateway

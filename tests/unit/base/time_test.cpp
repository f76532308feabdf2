#include "glovebox/base/time.hpp"

#include "support.hpp"

namespace glovebox {

TEST(Rfc3339, TakesOffsetsAndFractionsAndOnlyRealDays) {
  EXPECT_EQ(parse_rfc3339("1970-01-01T02:00:01.5+02:00"), 1500);
  EXPECT_EQ(parse_rfc3339("2024-02-29T00:00:00Z"), 1709164800000);
  for (const char* bad : {"", "2023-02-29T00:00:00Z", "2024-01-01T24:00:00Z", "2024-01-01T00:00:00",
                          "2024-01-01", "2024-01-01T00:00:00Zx", "9999-12-31T23:59:59-01:00"}) {
    EXPECT_EQ(parse_rfc3339(bad), std::nullopt) << bad;
  }
}

TEST(Rfc3339, TakesLeapSecondsAndLongFractionsButNoShortFields) {
  EXPECT_EQ(parse_rfc3339("1970-01-01t00:00:60.5z"), 60500);
  EXPECT_EQ(parse_rfc3339("1970-01-01T00:00:00.999999999999Z"), 999);
  EXPECT_EQ(parse_rfc3339("1970-01-01T00:00:00-00:30"), 1800000);
  for (const char* bad : {"2024-1-1T0:0:0Z", "2024-01-01T00:60:00Z", "2024-01-01T00:00:61Z",
                          "2024-01-01T00:00:00.Z", "2024-01-01T00:00:00+01"}) {
    EXPECT_EQ(parse_rfc3339(bad), std::nullopt) << bad;
  }
}

}  // namespace glovebox

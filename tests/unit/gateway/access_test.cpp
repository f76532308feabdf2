#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/client_address.hpp"
#include "glovebox/gateway/access/rate_windows.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "support.hpp"

namespace glovebox::gateway {

TEST(ClientAddress, IsTheNearestHopThatIsNoTrustedProxy) {
  const std::vector<IpRange> proxies = {IpRange::parse("10.0.0.0/8").value_or(IpRange())};
  const auto client = [&proxies](const char* peer, const char* hops) {
    net::Headers headers;
    headers.add("x-forwarded-for", hops);
    return client_address(peer, headers, proxies);
  };
  EXPECT_EQ(client("192.0.2.1", "192.0.2.2"), "192.0.2.1");
  EXPECT_EQ(client("10.0.0.1", "192.0.2.9, 192.0.2.2:4000, 10.0.0.2"), "192.0.2.2");
  EXPECT_EQ(client("10.0.0.1", "192.0.2.9, unknown"), "10.0.0.1");
  EXPECT_EQ(network_of("2001:db8::1"), network_of("2001:db8::ffff:2"));
  EXPECT_NE(network_of("192.0.2.1"), network_of("192.0.2.2"));
}

TEST(RateWindows, CountOverAnySixtySecondsAndThenForget) {
  RateWindows windows;
  const Deadline start = Clock::now();
  windows.count("a", start);
  windows.count("a", start + seconds(50));
  EXPECT_EQ(windows.wait_for_room("a", 2, start + seconds(59)), seconds(1));
  EXPECT_EQ(windows.wait_for_room("b", 2, start + seconds(59)), std::nullopt);
  EXPECT_EQ(windows.wait_for_room("a", 2, start + seconds(60)), std::nullopt);
  windows.count("b", start + seconds(600));
  EXPECT_EQ(windows.size(), 1);
}

TEST(RateWindows, APartWaitsUntilItHasHadFewerThanTheWholeHasLeft) {
  RateWindows windows;
  const Deadline start = Clock::now();
  windows.count("key", start);
  for (const double time : {10, 20, 30}) {
    windows.count("key", start + seconds(time));
    windows.count("ada", start + seconds(time));
  }
  const Deadline now = start + seconds(40);
  EXPECT_EQ(windows.wait_for_share("ada", "key", 8, now), std::nullopt);
  EXPECT_EQ(windows.wait_for_share("ada", "key", 7, now), seconds(20));
  EXPECT_EQ(windows.wait_for_share("ada", "key", 7, now + seconds(20)), std::nullopt);
  EXPECT_EQ(windows.wait_for_share("ada", "key", 6, now), seconds(30));
  EXPECT_EQ(windows.wait_for_share("ada", "key", 1, now), seconds(50));
  EXPECT_EQ(windows.wait_for_share("bob", "key", 5, now), std::nullopt);
}

TEST(Totp, ASeedMayEndInsideAByteOrComeInASloppyUrl) {
  EXPECT_EQ(parse_totp_seed("GEZDGNBVGY3TQOJQ7"), "1234567890");
  EXPECT_EQ(parse_totp_seed("GEZDGNBVGY3TQOJQGEZ"), "12345678901");
  EXPECT_EQ(parse_totp_seed("otpauth://totp/a?issuer=My Bank&secret=GEZDGNBVGY3TQOJQ%3D"), "1234567890");
}

TEST(Totp, GivesTheCodesOfRfc6238) {
  const std::string seed = parse_totp_seed("gezd gnbv gy3t qojq GEZDGNBVGY3TQOJQ==");
  EXPECT_EQ(seed, "12345678901234567890");
  EXPECT_EQ(totp_code(seed, 59'000), "287082");
  EXPECT_EQ(totp_code(seed, 1'111'111'109'000), "081804");
  EXPECT_EQ(totp_code(seed, 20'000'000'000'000), "353130");
  EXPECT_THAT(error_of([] { parse_totp_seed("plum1!"); }),
              testing::AllOf(StartsWith("invalid_request"), Not(HasSubstr("plum"))));
}

}  // namespace glovebox::gateway

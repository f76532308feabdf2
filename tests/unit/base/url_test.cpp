#include "glovebox/base/url.hpp"

#include "support.hpp"

namespace glovebox {

TEST(Url, GetsTheSchemeThatAPersonMeans) {
  EXPECT_EQ(normalize_url(" example.com/a?b=c|d "), "https://example.com/a?b=c|d");
  EXPECT_EQ(normalize_url("//example.com"), "https://example.com");
  EXPECT_EQ(normalize_url("localhost:3000/x"), "http://localhost:3000/x");
  EXPECT_EQ(normalize_url("10.0.0.1"), "http://10.0.0.1");
  EXPECT_EQ(normalize_url("[::1]:443"), "https://[::1]:443");
  EXPECT_EQ(normalize_url("HTTP://Example.com"), "http://Example.com");
}

TEST(Url, OnlyHttpOpens) {
  for (const char* bad : {"file:///etc/passwd", "javascript:alert(1)", "data:,a", "chrome://gpu", "ws://a",
                          "view-source:http://a", "two words", "http://", "a:99999"}) {
    EXPECT_THAT(error_of([bad] { normalize_url(bad); }), StartsWith("invalid_request")) << bad;
  }
}

TEST(Url, TheServerIsTheOneThatABrowserWouldReach) {
  EXPECT_EQ(split_url("http://good.com@Evil.com./x").server.text(), "evil.com:80");
  EXPECT_EQ(split_url("https://evil.com\\@good.com").server.text(), "evil.com:443");
  EXPECT_EQ(split_url("http://[::1]:8?q#part").target, "/?q");
}

TEST(Url, HostsFollowBrowsersAndNotRfc3986) {
  EXPECT_EQ(split_url("http://a@b@münchen.de/").server.host, "münchen.de");
  EXPECT_EQ(parse_host_port("::1", 80).text(), "[::1]:80");
  for (const char* bad : {"a!b", "a%41.com", "example.com:"})
    EXPECT_THAT(error_of([bad] { parse_host_port(bad, 80); }), StartsWith("invalid_request")) << bad;
}

TEST(Url, EveryByteSurvivesEncoding) {
  std::string bytes;
  for (int byte = 0; byte < 256; ++byte) bytes += static_cast<char>(byte);
  EXPECT_EQ(percent_decode(percent_encode(bytes)), bytes);
  EXPECT_THAT(error_of([] { percent_decode("100%"); }), HasSubstr("%25"));
}

}  // namespace glovebox

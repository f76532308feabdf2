#include "glovebox/gateway/egress/egress_rules.hpp"

#include "support.hpp"

// Pure functions: nothing here opens a connection.
namespace glovebox::gateway {
namespace {

IpAddress ip(const std::string& text) {
  const auto address = IpAddress::parse(text);
  EXPECT_TRUE(address) << text;
  return address.value_or(IpAddress());
}

bool listed(const std::string& entry, const std::string& server, const std::string& address) {
  return HostList({entry}).matches(parse_host_port(server, 443), ip(address));
}

}  // namespace

TEST(Addresses, OnlyGlobalUnicastIsPublic) {
  for (const char* text :
       {"0.0.0.0", "10.1.2.3", "100.64.0.1", "127.255.255.254", "169.254.1.1", "172.31.255.255",
        "192.168.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "::127.0.0.1", "::ffff:10.0.0.1",
        "64:ff9b::7f00:1", "2002:7f00:1::", "2001::1", "fc00::1", "fe80::1", "ff02::1"}) {
    EXPECT_FALSE(ip(text).is_public()) << text;
  }
  for (const char* text : {"8.8.8.8", "172.32.0.1", "100.128.0.1", "2606:4700::1", "64:ff9b::808:808"})
    EXPECT_TRUE(ip(text).is_public()) << text;
}

TEST(HostList, FollowsItsGrammar) {
  EXPECT_TRUE(listed("Example.com", "a.b.example.com.", "8.8.8.8"));
  EXPECT_FALSE(listed("example.com", "badexample.com", "8.8.8.8"));
  EXPECT_FALSE(listed("example.com", "example.com.evil.com", "8.8.8.8"));
  EXPECT_FALSE(listed("example.com:80", "example.com", "8.8.8.8"));
  EXPECT_TRUE(listed("10.0.0.0/8:443", "db", "::ffff:10.9.9.9"));
  EXPECT_FALSE(listed("10.0.0.0/9", "db", "10.128.0.0"));
  EXPECT_TRUE(listed("[fd00::]/8:443", "db", "fd12::1"));
  EXPECT_TRUE(listed("*:443", "a.com", "8.8.8.8"));
  EXPECT_FALSE(listed("*", "a.com", "10.0.0.1"));
  for (const std::string bad : {"", "*.a.com", "http://a.com", "a.com/x", "10.0.0.0/33", "1.2.3", "a:b"})
    EXPECT_THAT(error_of([&] { HostList({bad}); }), HasSubstr("is not a host")) << bad;
}

TEST(EgressRules, AnAllowedNameThatResolvesToAPrivateAddressIsRefused) {
  const EgressConfig config{.allow = HostList({"example.com"}), .allow_private = HostList({"127.0.0.1"})};
  const EgressRules rules(config, {.private_network = true});
  const HostPort server{"example.com", 443};
  EXPECT_FALSE(rules.refuse_name(server));
  EXPECT_FALSE(rules.refuse_address(server, ip("8.8.8.8")));
  EXPECT_THAT(rules.refuse_address(server, ip("10.0.0.1")).value_or(""), HasSubstr("allow_private"));
  EXPECT_TRUE(rules.refuse_name({"secret-data.evil.com", 443}));
}

TEST(EgressRules, ANameThatOnlyAProxyCanResolveIsPrivateIfItLooksLocal) {
  const EgressConfig config;
  const EgressRules rules(config, {.session_domains = {{"example.com", "wiki.internal"}}});
  EXPECT_FALSE(rules.refuse_unresolved({"www.example.com", 443}));
  EXPECT_THAT(rules.refuse_unresolved({"example.org", 443}).value_or(""), HasSubstr("allowed_domains"));
  EXPECT_THAT(rules.refuse_unresolved({"wiki.internal", 443}).value_or(""), HasSubstr("allow_private"));
}

}  // namespace glovebox::gateway

#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/url.hpp"

namespace glovebox {

// An IPv4 or IPv6 address. IPv4 is held in its IPv6-mapped form, so that both spellings compare equal.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(const std::string& text);
  // False for private, loopback, link-local, multicast and reserved addresses.
  [[nodiscard]] bool is_public() const;
  bool operator==(const IpAddress&) const = default;
};

// The addresses that share their first `prefix_bits` with `first`. An IPv4 range counts its bits in the
// mapped form, so 10.0.0.0/8 has 104.
struct IpRange {
  IpAddress first;
  int prefix_bits = 128;

  // An address, or a CIDR range.
  static std::optional<IpRange> parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& address) const;
};

// A set of servers, whose entries are all well formed. An entry is "example.com" (with its subdomains), an
// address, a CIDR range or "*" (any public address), with an optional ":port". An empty list matches nothing.
class HostList {
 public:
  HostList() = default;
  // Throws invalid_request for an entry that is none of those.
  explicit HostList(const std::vector<std::string>& entries);

  [[nodiscard]] bool matches(const HostPort& server, const IpAddress& address) const;
  // For a server whose name was not resolved. "*" then matches any name that is not local.
  [[nodiscard]] bool matches(const HostPort& server) const;
  // Whether the server could match once its name is resolved. A range could match any name. An entry of one
  // address is taken to match none, so that it does not let every name be looked up.
  [[nodiscard]] bool may_match(const HostPort& server) const;

 private:
  struct Entry {
    std::string name;
    std::optional<IpRange> range;
    std::uint16_t port = 0;
  };
  static Entry parse_entry(std::string_view text);

  std::vector<Entry> entries_;
};

// Whether the host is localhost, *.localhost or 127.0.0.1. [egress] localhost says where those lead.
bool means_localhost(const std::string& host);

}  // namespace glovebox

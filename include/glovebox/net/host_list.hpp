#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "glovebox/base/url.hpp"

namespace glovebox {

// IPv4 is held in its IPv6-mapped form, so that both spellings are one address.
struct IpAddress {
  std::array<std::uint8_t, 16> bytes{};

  static std::optional<IpAddress> parse(const std::string& text);
  // False for private, loopback, link-local, multicast and reserved addresses.
  [[nodiscard]] bool is_public() const;
  bool operator==(const IpAddress&) const = default;
};

struct IpRange {
  IpAddress first;
  int prefix_bits = 128;

  // An address, or a CIDR range.
  static std::optional<IpRange> parse(std::string_view text);
  [[nodiscard]] bool contains(const IpAddress& address) const;
};

// "example.com" (with its subdomains), an address or a CIDR range, each with an optional ":port"; or "*",
// which is any public address.
class HostList {
 public:
  HostList() = default;
  // Throws invalid_request for an entry that is none of those.
  explicit HostList(const std::vector<std::string>& entries);

  [[nodiscard]] bool matches(const HostPort& server, const IpAddress& address) const;
  // Where no address is known. A name is then taken to be public.
  [[nodiscard]] bool matches(const HostPort& server) const;
  // Whether a name is worth looking up. A single address gives no reason to, and a range does.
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

// Whether the host is a page's way to say "this machine", which [egress] localhost defines.
bool means_localhost(const std::string& host);

}  // namespace glovebox

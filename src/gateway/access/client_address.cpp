#include "glovebox/gateway/access/client_address.hpp"

#include <algorithm>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// Some proxies write a hop with its port, which is dropped here.
std::optional<std::string> address_in(std::string_view hop) {
  try {
    std::string host = parse_host_port(trim(hop), 0).host;
    return IpAddress::parse(host) ? std::optional(std::move(host)) : std::nullopt;
  } catch (const Error&) {
    return std::nullopt;
  }
}

}  // namespace

std::string client_address(const std::string& peer, const net::Headers& headers,
                           const std::vector<IpRange>& trusted_proxies) {
  const auto is_trusted = [&trusted_proxies](const std::string& text) {
    const auto address = IpAddress::parse(text);
    return address && std::ranges::any_of(trusted_proxies,
                                          [&](const IpRange& range) { return range.contains(*address); });
  };
  std::vector<std::string_view> hops;
  for (const auto& [name, value] : headers) {
    if (equals_ignoring_case(name, "X-Forwarded-For"))
      std::ranges::copy(split(value, ','), std::back_inserter(hops));
  }
  std::string client = peer;
  for (; !hops.empty() && is_trusted(client); hops.pop_back()) {
    const auto address = address_in(hops.back());
    if (!address) break;
    client = *address;
  }
  return client;
}

std::string network_of(const std::string& address) {
  const auto parsed = IpAddress::parse(address);
  if (!parsed) return address;
  const std::string bytes(parsed->bytes.begin(), parsed->bytes.end());
  const bool is_ipv4 = bytes.starts_with(std::string(10, '\0') + "\xFF\xFF");
  return to_hex(is_ipv4 ? bytes : bytes.substr(0, 8));
}

}  // namespace glovebox::gateway

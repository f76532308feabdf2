#include "glovebox/net/host_list.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <boost/asio/ip/network_v6.hpp>

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox {
namespace {

std::vector<IpRange> ranges_of(std::initializer_list<std::string_view> texts) {
  std::vector<IpRange> ranges;
  for (const std::string_view text : texts) {
    if (const auto range = IpRange::parse(text)) ranges.push_back(*range);
  }
  return ranges;
}

bool in_any(const IpAddress& address, const std::vector<IpRange>& ranges) {
  return std::ranges::any_of(ranges, [&](const IpRange& range) { return range.contains(address); });
}

bool is_within_domain(const std::string& host, const std::string& domain) {
  return host == domain || host.ends_with("." + domain);
}

}  // namespace

std::optional<IpAddress> IpAddress::parse(const std::string& text) {
  IpAddress address;
  const std::string spelled = text.find(':') == std::string::npos ? "::ffff:" + text : text;
  if (text.find('\0') != std::string::npos) return std::nullopt;
  if (::inet_pton(AF_INET6, spelled.c_str(), address.bytes.data()) != 1) return std::nullopt;
  return address;
}

bool IpAddress::is_public() const {
  static const auto nat64 = ranges_of({"64:ff9b::/96"});
  static const auto global = ranges_of({"0.0.0.0/0", "2000::/3"});
  static const auto reserved = ranges_of(
      {"0.0.0.0/8", "10.0.0.0/8", "100.64.0.0/10", "127.0.0.0/8", "169.254.0.0/16", "172.16.0.0/12",
       "192.0.0.0/24", "192.0.2.0/24", "192.88.99.0/24", "192.168.0.0/16", "198.18.0.0/15", "198.51.100.0/24",
       "203.0.113.0/24", "224.0.0.0/3", "2001::/23", "2001:db8::/32", "2002::/16", "3fff::/20"});
  if (in_any(*this, nat64)) {  // NAT64 reaches the IPv4 address in the last four bytes
    IpAddress translated{
        {0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xFF, 0xFF, bytes[12], bytes[13], bytes[14], bytes[15]}};
    return translated.is_public();
  }
  return in_any(*this, global) && !in_any(*this, reserved);
}

std::optional<IpRange> IpRange::parse(std::string_view text) {
  const auto slash = text.find('/');
  const std::string spelled(text.substr(0, slash));
  const auto address = IpAddress::parse(spelled);
  if (!address) return std::nullopt;
  if (slash == std::string_view::npos) return IpRange{*address};
  const int implied_bits = spelled.find(':') == std::string::npos ? 96 : 0;
  const auto bits = parse_count(text.substr(slash + 1));
  if (!bits || *bits > 128 - implied_bits) return std::nullopt;
  return IpRange{*address, implied_bits + static_cast<int>(*bits)};
}

bool IpRange::contains(const IpAddress& address) const {
  const auto network_of = [this](const IpAddress& member) {
    return boost::asio::ip::network_v6(boost::asio::ip::address_v6(member.bytes), prefix_bits).network();
  };
  return network_of(address) == network_of(first);
}

HostList::HostList(const std::vector<std::string>& entries) {
  for (const std::string& text : entries) {
    try {
      entries_.push_back(parse_entry(trim(text)));
    } catch (const Error&) {
      throw invalid_request(quote(text) +
                            " is not a host. Write example.com (which includes its subdomains), 10.0.0.5, "
                            "10.0.0.0/8 or *, with an optional :port and no scheme or path.");
    }
  }
}

HostList::Entry HostList::parse_entry(std::string_view text) {
  if (const auto range = IpRange::parse(text)) return {.range = range};
  // parse_host_port refuses "*" and ranges, so their port is parsed behind a dummy host.
  const auto slash = text.find('/');
  if (text.starts_with('*') || slash != std::string_view::npos) {
    const auto colon = std::min(text.find(':', slash == std::string_view::npos ? 0 : slash), text.size());
    const std::uint16_t port = parse_host_port("host" + std::string(text.substr(colon)), 0).port;
    const std::string bare = replace_all(replace_all(text.substr(0, colon), "[", ""), "]", "");
    if (bare == "*") return {.name = bare, .port = port};
    if (const auto range = IpRange::parse(bare)) return {.range = range, .port = port};
    throw invalid_request("not a range");
  }
  const HostPort server = parse_host_port(text, 0);
  if (const auto range = IpRange::parse(server.host)) return {.range = range, .port = server.port};
  if (server.host.starts_with('.') || server.host.find_first_not_of("0123456789.") == std::string::npos) {
    throw invalid_request("not a name");
  }
  return {.name = server.host, .port = server.port};
}

bool HostList::matches(const HostPort& server, const IpAddress& address) const {
  const bool is_public = address.is_public();
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (entry.port != 0 && entry.port != server.port) return false;
    if (entry.range) return entry.range->contains(address);
    return entry.name == "*" ? is_public : is_within_domain(server.host, entry.name);
  });
}

bool HostList::matches(const HostPort& server) const {
  if (const auto address = IpAddress::parse(server.host)) return matches(server, *address);
  const bool is_remote = !is_local(server);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (entry.range || (entry.port != 0 && entry.port != server.port)) return false;
    return entry.name == "*" ? is_remote : is_within_domain(server.host, entry.name);
  });
}

bool HostList::may_match(const HostPort& server) const {
  const bool is_address = IpAddress::parse(server.host) || means_localhost(server.host);
  return std::ranges::any_of(entries_, [&](const Entry& entry) {
    if (entry.port != 0 && entry.port != server.port) return false;
    if (entry.range) return is_address || entry.range->prefix_bits < 128;
    return entry.name == "*" || is_within_domain(server.host, entry.name);
  });
}

bool means_localhost(const std::string& host) {
  return host == "localhost" || host.ends_with(".localhost") || host == "127.0.0.1";
}

}  // namespace glovebox

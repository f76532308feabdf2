#pragma once

#include <string>
#include <vector>

#include "glovebox/net/host_list.hpp"
#include "glovebox/net/http.hpp"

namespace glovebox::gateway {

// The nearest address that is not a trusted proxy's. X-Forwarded-For is read from its end, as each proxy adds
// its own peer there and a client can write anything before that.
std::string client_address(const std::string& peer, const net::Headers& headers,
                           const std::vector<IpRange>& trusted_proxies);

// One name for all the addresses that one machine can take: an IPv6 address counts as its /64.
std::string network_of(const std::string& address);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/common/net/http_server.hpp"
#include "glovebox/gateway/door/tenant.hpp"

namespace glovebox::gateway {

// Serves one proxy request: it resolves the name, checks the address, and connects to that same address.
Task<> serve_egress(net::HttpExchange& exchange, const EgressConfig& config,
                    std::shared_ptr<DoorTenant> tenant);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/gateway/egress/egress_session.hpp"
#include "glovebox/gateway/egress/outbound.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Serves one proxy request: it resolves the name, checks the address, and connects to that same address.
// A company's proxy is given the name, after the same checks.
Task<> serve_egress(net::HttpExchange& exchange, const EgressConfig& config, const Outbound& outbound,
                    std::shared_ptr<EgressSession> session);

}  // namespace glovebox::gateway

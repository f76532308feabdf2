#pragma once

#include "glovebox/gateway/egress/egress_session.hpp"
#include "glovebox/gateway/egress/outbound.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Serves one proxy request: it resolves the name, checks the address, and connects to that same address.
// A company's proxy is given the name, after the same checks. For a browser, a port of localhost that it
// cannot reach on the gateway's machine may be one of the session's own servers.
Task<> serve_egress(net::HttpExchange& exchange, const EgressConfig& config, const Outbound& outbound,
                    std::shared_ptr<EgressSession> session, bool is_browser);

// The ways to send a request that a caller has had the gateway make, under the same checks: the call, bound
// to each address that they allow or to the proxy. Throws not_granted, or io_error for a name that is not
// known.
Task<std::vector<net::HttpCall>> route_under_rules(net::HttpCall call, const EgressConfig& config,
                                                   EgressPolicy policy, const Outbound& outbound);

}  // namespace glovebox::gateway

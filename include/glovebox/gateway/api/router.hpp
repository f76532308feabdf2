#pragma once

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/access/gatekeeper.hpp"
#include "glovebox/gateway/api/routes.hpp"
#include "glovebox/gateway/cluster/peers.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Serves the routes and the console's files. For every route it applies CORS, signs the caller in, checks
// grants and limits, answers an Error, audits refusals, and logs and measures the request.
net::HttpService make_api(const ServerConfig& server, Gatekeeper& gatekeeper, Audit& audit, Cluster& cluster,
                          Routes routes);

}  // namespace glovebox::gateway

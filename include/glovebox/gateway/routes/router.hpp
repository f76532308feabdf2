#pragma once

#include "glovebox/common/net/http_server.hpp"
#include "glovebox/gateway/access/access.hpp"
#include "glovebox/gateway/session/sessions.hpp"

namespace glovebox::gateway {

// All that a route can reach.
struct Services {
  const Config& config;
  const Authenticator& authenticator;
  RateLimiter& rate_limiter;
  Sessions& sessions;
  SessionStore& store;
  Workspaces& workspaces;
  const SandboxPool& pool;
};

// The public API of docs/api.md.
net::HttpService make_api(Services services);

}  // namespace glovebox::gateway

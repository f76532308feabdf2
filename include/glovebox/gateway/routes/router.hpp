#pragma once

#include "glovebox/common/net/http_server.hpp"
#include "glovebox/gateway/access/gatekeeper.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/store/profile_store.hpp"

namespace glovebox::gateway {

// All that a route can reach.
struct Services {
  const Config& config;
  Gatekeeper& gatekeeper;
  KeyRing& keys;
  const Tokens& tokens;
  Audit& audit;
  UsageStore& usage;
  ProfileStore& profiles;
  Sessions& sessions;
  SessionStore& store;
  Workspaces& workspaces;
  const SandboxPool& pool;
};

// The public API of docs/api.md.
net::HttpService make_api(Services services);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/gateway/access/gatekeeper.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/store/mcp_client_store.hpp"
#include "glovebox/gateway/store/profile_store.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Those under way, by Mcp-Session-Id and request id, for a client to cancel.
using McpRequests = std::multimap<std::string, std::stop_source>;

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
  const SandboxPools& pools;
  SandboxOutputs& outputs;
  McpClientStore& mcp_clients;
  RecordingStore& recordings;
  const Sealer& sealer;
  std::shared_ptr<McpRequests> mcp_requests = std::make_shared<McpRequests>();
};

// The public API of docs/api.md.
net::HttpService make_api(Services services);

}  // namespace glovebox::gateway

#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/access/grants.hpp"

namespace glovebox::gateway {

class Audit;
class Batches;
class Call;
class DeliveryStore;
class DiskReserve;
class IdentityProvider;
class KeyRing;
class McpClientStore;
class ModelCheck;
class Peers;
class ProfileStore;
class RecordingStore;
class SandboxOutputs;
class SandboxPools;
class Sealer;
class SessionStore;
class Sessions;
class StorageQuota;
class TakeoverLinks;
class Tasks;
class Tokens;
class UsageStore;
class WebhookSender;
class Workspaces;
struct Config;
struct ServerConfig;

// One method on one path. The router runs the handler only for a request that meets the rest of it.
struct Route {
  // Answers the call, or throws an Error for the router to answer with.
  using Handler = std::function<Task<>(Call&)>;

  std::string_view method;
  std::string_view pattern;  // {name} matches one segment, and {name...} all the rest
  Handler handle;
  // The caller needs all of these. "admin" also passes for "metrics". "tab" also passes for "sandbox", as
  // only the session knows which of the two it needs.
  std::vector<Grant> grants;
  std::vector<std::string_view> parameters;  // any other in the query is refused
  bool needs_key = true;  // false for a public route, and for a WebSocket, which signs in with its hello
};

using Routes = std::vector<Route>;

// Each group is declared in the file of its name, and keeps references to what it is given here.
Routes health_routes(Sessions& sessions, SessionStore& store, const DiskReserve& disk,
                     const SandboxPools& pools);
Routes openapi_routes(const ServerConfig& server);
Routes turn_routes(const Config& config, const Sealer& sealer, Sessions& sessions, SessionStore& store,
                   const TakeoverLinks& links);
Routes session_routes(const Config& config, Sessions& sessions, SessionStore& store,
                      const TakeoverLinks& links);
Routes file_routes(Sessions& sessions, Workspaces& workspaces, StorageQuota& quota);
Routes live_routes(Sessions& sessions, const TakeoverLinks& links);
Routes devtools_routes(const ServerConfig& server, Sessions& sessions, const Sealer& sealer);
Routes browser_routes(const Sealer& sealer, Sessions& sessions);
Routes approval_routes(Sessions& sessions, SessionStore& store, Tasks& tasks);
Routes question_routes(Sessions& sessions, SessionStore& store, const TakeoverLinks& links);
Routes task_routes(const Config& config, const Sealer& sealer, Tasks& tasks, Sessions& sessions);
Routes batch_routes(const Config& config, const Sealer& sealer, Batches& batches);
Routes webhook_routes(const Sealer& sealer, DeliveryStore& store, WebhookSender& sender);
Routes profile_routes(ProfileStore& profiles);
Routes recording_routes(RecordingStore& recordings);
Routes key_routes(const Config& config, Sessions& sessions, KeyRing& keys, const Tokens& tokens,
                  Audit& audit);
Routes sign_in_routes(const Config& config, IdentityProvider& company);
Routes admin_routes(Sessions& sessions, SessionStore& store, const KeyRing& keys, Audit& audit);
Routes report_routes(const Config& config, Audit& audit, UsageStore& usage);
Routes model_routes(ModelCheck& check);
Routes sandbox_routes(SandboxOutputs& outputs, Peers& peers);
Routes mcp_routes(const Config& config, const Sealer& sealer, Sessions& sessions, SessionStore& store,
                  McpClientStore& clients, const TakeoverLinks& links, Peers& peers, Tasks& tasks);

}  // namespace glovebox::gateway

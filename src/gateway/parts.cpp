#include "parts.hpp"

namespace glovebox::gateway {

Parts::Parts(const Executor& executor, const Config& config, const DataFolder& data, Secrets secrets)
    : executor(executor),
      config(config),
      data(data),
      sealer(secrets.storage_key),
      outbound(config, secrets.proxy_credentials),
      storage(open_storage(executor, config, secrets, data.path())),
      blobs(open_blob_store(config, secrets, data.path(), *http, outbound, config.storage.is_shared())),
      keys(storage->keys(), secrets.owner_key),
      tokens(secrets.jwt_secret),
      providers(
          *http, config, [this](net::HttpCall& call) { outbound.route(call); }, std::move(secrets.providers)),
      sessions(executor, storage->sessions(), recordings, workspaces, pools, audit, *ledger, quota, cluster,
               {config, [this](const std::string& provider) { return providers.is_usable(provider); },
                [this](const std::string& key_id) { return keys.find(key_id); }}) {
  sessions.on_deliveries([this] { webhooks.wake(); });
}

std::vector<std::unique_ptr<Backend>> Parts::make_backends() const {
  const SandboxConfig& sandbox = config.sandbox;
  std::vector<std::unique_ptr<Backend>> backends;
  if (sandbox.is_on_cluster()) {
    backends.push_back(make_kubernetes_backend(executor, *http, config, data));
    return backends;
  }
  if (sandbox.backend != "bubblewrap") backends.push_back(make_docker_backend(*http, sandbox, data));
  if (sandbox.backend != "docker") backends.push_back(make_bubblewrap_backend(executor, sandbox, data));
  return backends;
}

DoorServices Parts::door_services() {
  return {model_proxy, config.egress, outbound, workspaces};
}

Routes Parts::routes() {
  SessionStore& store = storage->sessions();
  const std::vector<Routes> groups = {
      health_routes(sessions, store, disk, pools),
      openapi_routes(config.server),
      turn_routes(config, sealer, sessions, store, takeover_links),
      session_routes(config, sessions, store, takeover_links),
      file_routes(sessions, workspaces, quota),
      live_routes(sessions, takeover_links),
      devtools_routes(config.server, sessions, sealer),
      browser_routes(sealer, sessions),
      approval_routes(sessions, store, tasks),
      question_routes(sessions, store, takeover_links),
      task_routes(config, sealer, tasks, sessions),
      batch_routes(config, sealer, batches),
      webhook_routes(sealer, storage->deliveries(), webhooks),
      profile_routes(storage->profiles()),
      recording_routes(storage->recordings()),
      key_routes(config, sessions, keys, tokens, audit),
      sign_in_routes(config, company),
      admin_routes(sessions, store, keys, audit),
      report_routes(config, audit, storage->usage()),
      model_routes(model_check),
      sandbox_routes(outputs, cluster.peers),
      mcp_routes(config, sealer, sessions, store, storage->mcp_clients(), takeover_links, cluster.peers,
                 tasks),
  };
  Routes all;
  for (const Routes& group : groups) all.insert(all.end(), group.begin(), group.end());
  // These cure a full disk, or stop what fills it.
  for (Route& route : all) {
    if (route.method != "DELETE" && !route.pattern.ends_with("/cancel")) continue;
    route.handle = [this, handle = route.handle](Call& call) {
      disk.release_if_full();
      return handle(call);
    };
  }
  return all;
}

net::Listener listen_on(const Executor& executor, const HostPort& address) {
  try {
    return net::Listener::tcp(executor, address);
  } catch (const Error& problem) {
    throw Error(ErrorCode::kInvalidConfig,
                problem.message() + ". Set another [server] listen, or GLOVEBOX_SERVER_LISTEN.");
  }
}

}  // namespace glovebox::gateway

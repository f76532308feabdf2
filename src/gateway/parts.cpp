#include "parts.hpp"

namespace glovebox::gateway {

Parts::Parts(const Executor& executor, const Config& config, const DataFolder& data, Secrets secrets)
    : executor(executor),
      config(config),
      data(data),
      sealer(secrets.storage_key),
      keys(storage->keys(), secrets.owner_key),
      tokens(secrets.jwt_secret),
      outbound(config.network, secrets.proxy_credentials),
      providers(
          *http, config, [this](net::HttpCall& call) { outbound.route(call); },
          std::move(secrets.provider_keys)),
      sessions(executor, storage->sessions(), storage->recordings(), workspaces, pools, audit, *ledger,
               {config, [this](const std::string& provider) { return providers.is_usable(provider); },
                [this](const std::string& key_id) { return keys.find(key_id); }}) {}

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

Services Parts::route_services() {
  return {config,
          gatekeeper,
          keys,
          tokens,
          audit,
          storage->usage(),
          storage->profiles(),
          sessions,
          storage->sessions(),
          workspaces,
          pools,
          outputs,
          storage->mcp_clients(),
          storage->recordings(),
          sealer};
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

#pragma once

#include <memory>
#include <vector>

#include "glovebox/gateway/access/gatekeeper.hpp"
#include "glovebox/gateway/api/routes.hpp"
#include "glovebox/gateway/api/takeover_links.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/gateway/models/model_check.hpp"
#include "glovebox/gateway/recordings/embeddings.hpp"
#include "glovebox/gateway/tasks/batches.hpp"
#include "glovebox/gateway/webhooks/webhook_sender.hpp"
#include "open_storage.hpp"

namespace glovebox::gateway {

// Every part of a gateway, in the order in which they depend on each other. Nothing runs yet.
struct Parts {
  Parts(const Executor& executor, const Config& config, const DataFolder& data, Secrets secrets);

  // The backends that [sandbox] backend allows, best first.
  [[nodiscard]] std::vector<std::unique_ptr<Backend>> make_backends() const;
  [[nodiscard]] DoorServices door_services();
  [[nodiscard]] Routes routes();

  Executor executor;
  const Config& config;
  const DataFolder& data;
  DiskReserve disk{data.path()};
  Sealer sealer;
  std::unique_ptr<net::HttpClient> http = net::make_curl_client(executor);
  Outbound outbound;
  std::unique_ptr<Storage> storage;
  std::unique_ptr<BlobStore> blobs;
  Cluster cluster{executor, storage->replicas(), seconds(config.cluster.lease_s), sealer};
  SandboxOutputs outputs{storage->sandboxes()};
  Workspaces workspaces{storage->files(), *blobs, disk, config.limits};

  KeyRing keys;
  Tokens tokens;
  IdentityProvider company{config.oidc, [this](net::HttpCall call) {
                             outbound.route(call);
                             return http->send(std::move(call));
                           }};
  Gatekeeper gatekeeper{config, keys, tokens, company, sealer};
  Audit audit{storage->audit(), config.limits.audit_entries};
  StorageQuota quota{storage->sessions(), disk, config};
  std::shared_ptr<Ledger> ledger = std::make_shared<Ledger>(storage->usage(), config);

  Providers providers;
  ModelProxy model_proxy{providers, config, *ledger};
  ModelCheck model_check{model_proxy, providers, config};
  std::unique_ptr<Launcher> launcher =
      make_launcher(executor, make_backends(), door_services(), outputs, config.browser.setup);
  SandboxPools pools{executor, *launcher, config.sandbox};
  Embeddings embeddings{providers, config, *ledger};
  Recordings recordings{storage->recordings(), &embeddings};
  Sessions sessions;
  TakeoverLinks takeover_links{config.server, sealer};

  WebhookSender webhooks{storage->deliveries(), *http, config, outbound, keys, audit};
  Dispatcher dispatcher{
      {executor, config, *storage, sessions, keys, cluster.members, [this] { webhooks.wake(); }}};
  Tasks tasks{dispatcher, quota, audit};
  Batches batches{dispatcher, tasks, quota, disk, data.path()};
};

// Throws invalid_config with the cure.
net::Listener listen_on(const Executor& executor, const HostPort& address);

}  // namespace glovebox::gateway

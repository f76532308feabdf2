#pragma once

#include "glovebox/gateway/store/audit_store.hpp"
#include "glovebox/gateway/store/batch_store.hpp"
#include "glovebox/gateway/store/delivery_store.hpp"
#include "glovebox/gateway/store/file_index.hpp"
#include "glovebox/gateway/store/key_store.hpp"
#include "glovebox/gateway/store/mcp_client_store.hpp"
#include "glovebox/gateway/store/profile_store.hpp"
#include "glovebox/gateway/store/recording_store.hpp"
#include "glovebox/gateway/store/replica_store.hpp"
#include "glovebox/gateway/store/sandbox_store.hpp"
#include "glovebox/gateway/store/session_store.hpp"
#include "glovebox/gateway/store/task_store.hpp"
#include "glovebox/gateway/store/usage_store.hpp"

namespace glovebox::gateway {

// How a database is keeping up.
struct StorageLoad {
  std::int64_t queued = 0;   // reads and writes that wait or run now
  std::int64_t dropped = 0;  // queued writes that were given up, since the start
};

// All the stores of one database. Every store keeps these promises, which tests/unit/store checks:
// - A write is atomic, and its task ends after the commit. No read sees data that is not committed.
// - A method that returns void queues its write. The write is made before any later call is served, is
//   retried through a failure that may pass, and is made before the storage closes. Past a backlog
//   of 10,000, all but those of usage are dropped, which is logged and counted.
// - No read holds up a write.
// - A failure of the database is an Error with the code storage_failed, and quotes no SQL or data. If a
//   connection broke, the write may have been made even so.
// - Secrets go in and come out in clear, and are stored only sealed under the storage key.
// - A list with `before` gives the newest `limit` records whose key is below it.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual SessionStore& sessions() = 0;
  virtual FileIndex& files() = 0;
  virtual ProfileStore& profiles() = 0;
  virtual RecordingStore& recordings() = 0;
  virtual SandboxStore& sandboxes() = 0;
  virtual McpClientStore& mcp_clients() = 0;
  virtual KeyStore& keys() = 0;
  virtual UsageStore& usage() = 0;
  virtual AuditStore& audit() = 0;
  virtual TaskStore& tasks() = 0;
  virtual RunStore& runs() = 0;
  virtual BatchStore& batches() = 0;
  virtual DeliveryStore& deliveries() = 0;

  // Null for a database that only one gateway can use.
  virtual ReplicaStore* replicas() = 0;
  [[nodiscard]] virtual StorageLoad load() const = 0;
};

}  // namespace glovebox::gateway

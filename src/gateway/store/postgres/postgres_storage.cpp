#include "postgres_storage.hpp"

#include <fmt/format.h>

#include "../sql/stores.hpp"
#include "glovebox/base/ids.hpp"
#include "schema.hpp"

namespace glovebox::gateway {
namespace {

// Longer than a statement waits for a lock.
constexpr auto kStatementPatience = std::chrono::seconds(8);

class PostgresStorage final : public SqlStorage {
 public:
  PostgresStorage(const Executor& executor, const Sealer& sealer,
                  const std::function<std::unique_ptr<Connection>()>& connect)
      : SqlStorage(executor, sealer, connect(), connect),
        replicas_(make_replica_store(database(), digest_of_storage_key(sealer))) {}

  ReplicaStore* replicas() override { return replicas_.get(); }

 private:
  std::unique_ptr<ReplicaStore> replicas_;
};

}  // namespace

std::unique_ptr<Storage> open_postgres_storage(const Executor& executor, const PostgresLogin& login,
                                               const Sealer& sealer) {
  const auto maintenance = begin_maintenance(login);
  migrate_postgres(*maintenance);
  maintenance->commit();
  return std::make_unique<PostgresStorage>(executor, sealer, [&login, name = new_id("glovebox")] {
    return std::make_unique<PostgresConnection>(login, name, kStatementPatience);
  });
}

// Its transaction is never committed.
std::string check_postgres(const PostgresLogin& login, const Sealer& sealer) {
  const auto db = begin_maintenance(login);
  if (postgres_format(*db) == 0) {
    migrate_postgres(*db);
    return "PostgreSQL is empty, and the gateway may make its tables.";
  }
  require_storage_key(*db, digest_of_storage_key(sealer));
  return fmt::format("PostgreSQL takes this storage_key. Sessions: {}. Replicas: {}.",
                     db->number("SELECT count(*) FROM sessions"),
                     db->number("SELECT count(*) FROM replicas WHERE expires_at > now()"));
}

}  // namespace glovebox::gateway

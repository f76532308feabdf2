#pragma once

#include "../sql/database.hpp"
#include "postgres_connection.hpp"

namespace glovebox::gateway {

// A connection in a transaction that may take long, and that no other migration or import runs beside.
std::unique_ptr<PostgresConnection> begin_maintenance(const PostgresLogin& login);
// The count of migrations that it has had. Throws if a newer Glovebox has migrated it.
std::size_t postgres_format(Connection& db);
void migrate_postgres(PostgresConnection& db);

// The first storage key that is used with a database is noted, and any other is refused with invalid_config.
std::string digest_of_storage_key(const Sealer& sealer);
void require_storage_key(Connection& db, const std::string& digest);

std::unique_ptr<ReplicaStore> make_replica_store(Database& database, std::string storage_key_digest);

}  // namespace glovebox::gateway

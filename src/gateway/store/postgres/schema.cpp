#include "schema.hpp"

#include <fmt/format.h>

#include "embedded/kPostgresMigrations.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// A released one never changes. Replicas of the last release must go on working after a new one.
std::vector<std::string_view> postgres_migrations() {
  return split(embedded::kPostgresMigrations.substr(1), '\f');
}

}  // namespace

std::unique_ptr<PostgresConnection> begin_maintenance(const PostgresLogin& login) {
  auto db = std::make_unique<PostgresConnection>(login, "glovebox maintenance", std::chrono::hours(1));
  try {
    db->begin(Connection::Transaction::kWrite);
  } catch (const SqlFailure&) {
    throw Error(
        ErrorCode::kStorageFailed,
        fmt::format(
            "Cannot connect to PostgreSQL: {}. Check [storage] postgres, and the secret postgres_password.",
            db->why_unreachable()));
  }
  db->run("SET LOCAL lock_timeout = 0");
  db->run("SET LOCAL idle_in_transaction_session_timeout = '1min'");
  db->run("SET LOCAL enable_seqscan = on");
  db->lock("maintenance");
  return db;
}

std::size_t postgres_format(Connection& db) {
  if (db.number("SELECT to_regclass('facts') IS NOT NULL") == 0) return 0;
  const auto format =
      static_cast<std::size_t>(db.number("SELECT CAST(value AS BIGINT) FROM facts WHERE name = 'format'"));
  if (format <= postgres_migrations().size()) return format;
  throw Error(
      ErrorCode::kStorageFailed,
      fmt::format("The PostgreSQL database has format {}, and this Glovebox knows formats up to {}. Run the "
                  "newer Glovebox that migrated it, or restore a backup from before the upgrade.",
                  format, postgres_migrations().size()));
}

void migrate_postgres(PostgresConnection& db) {
  const std::vector<std::string_view> scripts = postgres_migrations();
  const std::size_t format = postgres_format(db);
  if (format == scripts.size()) return;
  if (db.number("SELECT has_schema_privilege(current_schema(), 'CREATE')") == 0) {
    throw Error(ErrorCode::kStorageFailed,
                "The PostgreSQL user may not make tables. Give it a database of its own, as with "
                "CREATE DATABASE glovebox OWNER glovebox.");
  }
  if (format == 0) db.run_script("CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL)");
  for (std::size_t next = format; next < scripts.size(); ++next) db.run_script(std::string(scripts[next]));
  db.run("INSERT INTO facts VALUES ('format', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
         std::to_string(scripts.size()));
}

std::string digest_of_storage_key(const Sealer& sealer) {
  return to_hex(sealer.digest("the storage key of a database"));
}

void require_storage_key(Connection& db, const std::string& digest) {
  db.run("INSERT INTO facts VALUES ('storage_key', ?) ON CONFLICT DO NOTHING", digest);
  if (db.number("SELECT value = ? FROM facts WHERE name = 'storage_key'", digest) != 0) return;
  throw Error(
      ErrorCode::kInvalidConfig,
      "This gateway's storage_key is not the one that the database was first used with, and would not open "
      "its data. Give every replica the same storage_key, in its secrets folder.");
}

}  // namespace glovebox::gateway

#pragma once

#include <memory>

#include "../seals.hpp"
#include "database.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// The database and the seals must outlive each of these.
std::unique_ptr<SessionStore> make_sql_session_store(Database& database, const Seals& seals);
std::unique_ptr<FileIndex> make_sql_file_index(Database& database);
std::unique_ptr<ProfileStore> make_sql_profile_store(Database& database);
std::unique_ptr<RecordingStore> make_sql_recording_store(Database& database, const Seals& seals);
std::unique_ptr<SandboxStore> make_sql_sandbox_store(Database& database, const Seals& seals);
std::unique_ptr<McpClientStore> make_sql_mcp_client_store(Database& database);
std::unique_ptr<KeyStore> make_sql_key_store(Database& database);
std::unique_ptr<UsageStore> make_sql_usage_store(Database& database);
std::unique_ptr<AuditStore> make_sql_audit_store(Database& database);
std::unique_ptr<TaskStore> make_sql_task_store(Database& database, const Seals& seals);
std::unique_ptr<RunStore> make_sql_run_store(Database& database, const Seals& seals);
std::unique_ptr<BatchStore> make_sql_batch_store(Database& database, const Seals& seals);
std::unique_ptr<DeliveryStore> make_sql_delivery_store(Database& database, const Seals& seals);

// Every store of one database.
class SqlStorage : public Storage {
 public:
  SqlStorage(const Executor& executor, const Sealer& sealer, std::unique_ptr<Connection> writer,
             const std::function<std::unique_ptr<Connection>()>& open_reader)
      : seals_(sealer), database_(executor, std::move(writer), open_reader) {}

  SessionStore& sessions() override { return *sessions_; }
  FileIndex& files() override { return *files_; }
  ProfileStore& profiles() override { return *profiles_; }
  RecordingStore& recordings() override { return *recordings_; }
  SandboxStore& sandboxes() override { return *sandboxes_; }
  McpClientStore& mcp_clients() override { return *mcp_clients_; }
  KeyStore& keys() override { return *keys_; }
  UsageStore& usage() override { return *usage_; }
  AuditStore& audit() override { return *audit_; }
  TaskStore& tasks() override { return *tasks_; }
  RunStore& runs() override { return *runs_; }
  BatchStore& batches() override { return *batches_; }
  DeliveryStore& deliveries() override { return *deliveries_; }
  ReplicaStore* replicas() override { return nullptr; }
  [[nodiscard]] StorageLoad load() const override { return database_.load(); }

 protected:
  Database& database() { return database_; }

 private:
  Seals seals_;
  std::unique_ptr<SessionStore> sessions_ = make_sql_session_store(database_, seals_);
  std::unique_ptr<FileIndex> files_ = make_sql_file_index(database_);
  std::unique_ptr<ProfileStore> profiles_ = make_sql_profile_store(database_);
  std::unique_ptr<RecordingStore> recordings_ = make_sql_recording_store(database_, seals_);
  std::unique_ptr<SandboxStore> sandboxes_ = make_sql_sandbox_store(database_, seals_);
  std::unique_ptr<McpClientStore> mcp_clients_ = make_sql_mcp_client_store(database_);
  std::unique_ptr<KeyStore> keys_ = make_sql_key_store(database_);
  std::unique_ptr<UsageStore> usage_ = make_sql_usage_store(database_);
  std::unique_ptr<AuditStore> audit_ = make_sql_audit_store(database_);
  std::unique_ptr<TaskStore> tasks_ = make_sql_task_store(database_, seals_);
  std::unique_ptr<RunStore> runs_ = make_sql_run_store(database_, seals_);
  std::unique_ptr<BatchStore> batches_ = make_sql_batch_store(database_, seals_);
  std::unique_ptr<DeliveryStore> deliveries_ = make_sql_delivery_store(database_, seals_);
  Database database_;  // last, as it finishes the stores' jobs when it goes
};

// A query for sessions_in(), from its WHERE on.
#define SESSION_COLUMNS "SELECT key, session_id, key_id, subject, settings, created_ms, updated_ms, "
#define SELECT_SESSIONS(rest) \
  Sql(SESSION_COLUMNS "'', 0 FROM sessions " rest, SESSION_COLUMNS "replica, epoch FROM sessions " rest)

// A query that locks its rows until the commit, and passes over those that another replica has locked.
#define SKIPPING_LOCKED(query) Sql(query, query " FOR UPDATE SKIP LOCKED")

template <typename Record>
std::optional<Record> first_seen_by(const CallerId& caller, std::vector<Record> found) {
  if (found.empty() || !caller.sees(found.front().owner)) return std::nullopt;
  return std::move(found.front());
}

void add_deliveries(Connection& db, const Seals& seals, const std::vector<NewDelivery>& deliveries);

std::vector<SessionRecord> sessions_in(Rows rows);
bool has_session(Connection& db, SessionKey session);
// Notes that the session is in use now, which puts off its expiry.
void touch_session(Connection& db, SessionKey session);

}  // namespace glovebox::gateway

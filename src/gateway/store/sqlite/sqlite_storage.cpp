#include "sqlite_storage.hpp"

#include "stores.hpp"

namespace glovebox::gateway {
namespace {

class SqliteStorage final : public Storage {
 public:
  SqliteStorage(const Executor& executor, const std::filesystem::path& file, const Sealer& sealer,
                bool syncs_each_commit)
      : seals_(sealer), database_(executor, file, syncs_each_commit) {}

  SessionStore& sessions() override { return *sessions_; }
  FileIndex& files() override { return *files_; }
  ProfileStore& profiles() override { return *profiles_; }
  RecordingStore& recordings() override { return *recordings_; }
  SandboxStore& sandboxes() override { return *sandboxes_; }
  McpClientStore& mcp_clients() override { return *mcp_clients_; }
  KeyStore& keys() override { return *keys_; }
  UsageStore& usage() override { return *usage_; }
  AuditStore& audit() override { return *audit_; }
  [[nodiscard]] StorageLoad load() const override { return database_.load(); }

 private:
  Seals seals_;
  Database database_;
  std::unique_ptr<SessionStore> sessions_ = make_sqlite_session_store(database_, seals_);
  std::unique_ptr<FileIndex> files_ = make_sqlite_file_index(database_);
  std::unique_ptr<ProfileStore> profiles_ = make_sqlite_profile_store(database_);
  std::unique_ptr<RecordingStore> recordings_ = make_sqlite_recording_store(database_, seals_);
  std::unique_ptr<SandboxStore> sandboxes_ = make_sqlite_sandbox_store(database_, seals_);
  std::unique_ptr<McpClientStore> mcp_clients_ = make_sqlite_mcp_client_store(database_);
  std::unique_ptr<KeyStore> keys_ = make_sqlite_key_store(database_);
  std::unique_ptr<UsageStore> usage_ = make_sqlite_usage_store(database_);
  std::unique_ptr<AuditStore> audit_ = make_sqlite_audit_store(database_);
};

}  // namespace

std::unique_ptr<Storage> open_sqlite_storage(const Executor& executor, const std::filesystem::path& file,
                                             const Sealer& sealer, bool syncs_each_commit) {
  return std::make_unique<SqliteStorage>(executor, file, sealer, syncs_each_commit);
}

}  // namespace glovebox::gateway

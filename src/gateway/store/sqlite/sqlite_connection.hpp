#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <map>

#include "../sql/connection.hpp"
#include "checkpointer.hpp"

namespace glovebox::gateway {

class SqliteConnection final : public Connection {
 public:
  // The one that writes, which makes the file and applies the migrations, and those that only read. The first
  // must be open before the others. Both throw SQLite::Exception.
  SqliteConnection(const std::filesystem::path& file, bool syncs_each_commit);
  explicit SqliteConnection(const std::filesystem::path& file);
  SqliteConnection(const SqliteConnection&) = delete;
  SqliteConnection& operator=(const SqliteConnection&) = delete;
  ~SqliteConnection() override;

  Rows query_with(Sql sql, std::span<const SqlValue> values) override;
  void run_with(Sql sql, std::span<const SqlValue> values) override;
  void begin(Transaction kind) override;
  void commit() override { run("COMMIT"); }
  void roll_back() noexcept override { database_.tryExec("ROLLBACK"); }
  std::size_t journal_bytes(SessionKey session) override;
  [[nodiscard]] bool stages_events() const override { return true; }
  [[nodiscard]] bool shares_commit() const override { return transaction_ == Transaction::kSharedWrite; }
  void set_waits_for_locks(bool waits) override;
  void checkpoint() override { run("PRAGMA wal_checkpoint(PASSIVE)"); }
  bool empty_log() override;

 private:
  void migrate();
  void watch_for_power_cuts(bool syncs_each_commit);

  SQLite::Database database_;
  Transaction transaction_ = Transaction::kRead;
  std::optional<Checkpointer> checkpointer_;  // only for the one that writes
  std::map<std::string, SQLite::Statement, std::less<>> statements_;
};

// The cause and the cure, for a failure that may pass.
std::optional<std::string> passing_cause(const SQLite::Exception& problem);
// Throws storage_failed if a newer Glovebox wrote the database.
int format_of(SQLite::Database& database);
// Makes the next gateway end the unfinished turns. Use it where the data may lack their latest actions, which
// resuming would repeat.
void forbid_resuming(SQLite::Database& database);

}  // namespace glovebox::gateway

#include "connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <array>

#include "embedded/kMigration001.hpp"
#include "embedded/kMigration002.hpp"
#include "embedded/kMigration003.hpp"
#include "embedded/kMigration004.hpp"
#include "embedded/kMigration005.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::gateway {
namespace {

// The database's user_version is how many of these it has had. A released one never changes.
constexpr std::array kMigrations = {embedded::kMigration001, embedded::kMigration002, embedded::kMigration003,
                                    embedded::kMigration004, embedded::kMigration005};
constexpr int kBusyLimitMs = 2000;

// SQLite would make the file readable by all.
std::string make_private(const std::filesystem::path& file) {
  if (!std::filesystem::exists(file)) open_file(file, O_RDWR | O_CREAT);
  return file.string();
}

void set_checkpoint_on_close(SQLite::Database& database, bool is_on) {
  sqlite3_db_config(database.getHandle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, is_on ? 0 : 1, nullptr);
}

std::string boot_id() {
  constexpr const char* kFile = "/proc/sys/kernel/random/boot_id";
  std::error_code hidden;
  return std::filesystem::exists(kFile, hidden) ? read_file(kFile) : "unknown";
}

}  // namespace

int format_of(SQLite::Database& database) {
  const int format = database.execAndGet("PRAGMA user_version").getInt();
  if (format <= std::ssize(kMigrations)) return format;
  throw Error(ErrorCode::kStorageFailed,
              fmt::format("{} has format {}, and this Glovebox knows formats up to {}. Run the newer "
                          "Glovebox that wrote it, or restore a backup from before the upgrade.",
                          database.getFilename(), format, kMigrations.size()));
}

void forbid_resuming(SQLite::Database& database) {
  database.exec("UPDATE turns SET sealed = NULL WHERE done_event IS NULL");
}

Connection::Connection(const std::filesystem::path& file, bool syncs_each_commit)
    : database_(make_private(file), SQLite::OPEN_READWRITE, kBusyLimitMs) {
  // A newer Glovebox's files must stay as they are, and closing would fold its log into the database.
  set_checkpoint_on_close(database_, !std::filesystem::exists(file.string() + "-wal"));
  format_of(database_);
  set_checkpoint_on_close(database_, true);
  database_.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
      "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216");
  migrate();
  watch_for_power_cuts(syncs_each_commit);
}

// This commit is synced, and with it all before it.
Connection::~Connection() {
  set_patient(false);
  database_.tryExec("PRAGMA synchronous = FULL; DELETE FROM facts WHERE name = 'unsynced_boot'");
}

void Connection::set_patient(bool is_patient) {
  sqlite3_busy_timeout(database_.getHandle(), is_patient ? kBusyLimitMs : 0);
}

void Connection::migrate() {
  for (auto format = static_cast<std::size_t>(format_of(database_)); format < kMigrations.size(); ++format) {
    SQLite::Transaction transaction(database_);
    database_.exec(std::string(kMigrations.at(format)));
    database_.exec(fmt::format("PRAGMA user_version = {}", format + 1));
    transaction.commit();
  }
}

// Commits that were not synced outlive their process, but perhaps not their kernel. The record of an action
// may be among those lost, so a turn that went on could repeat it.
void Connection::watch_for_power_cuts(bool syncs_each_commit) {
  const std::string boot = boot_id();
  if (query("SELECT 1 FROM facts WHERE name = 'unsynced_boot' AND value != ?", boot).next()) {
    spdlog::warn(
        "the machine went down under the last gateway, so its last commits may be lost, and its turns will "
        "not go on. [storage] sync = \"full\" prevents that.");
    forbid_resuming(database_);
  }
  if (syncs_each_commit) return run("DELETE FROM facts WHERE name = 'unsynced_boot'");
  run("INSERT INTO facts VALUES ('unsynced_boot', ?1) ON CONFLICT DO UPDATE SET value = ?1 WHERE value != ?1",
      boot);
  database_.exec("PRAGMA synchronous = NORMAL");
}

}  // namespace glovebox::gateway

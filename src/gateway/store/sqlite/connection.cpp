#include "connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <vector>

#include "embedded/kMigrationFiles.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kBusyLimitMs = 2000;

// The database's user_version is how many of these it has had. A released one never changes.
std::vector<std::string_view> migrations() {
  return split(embedded::kMigrationFiles.substr(1), '\f');
}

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
  const auto newest = std::ssize(migrations());
  if (format <= newest) return format;
  throw Error(ErrorCode::kStorageFailed,
              fmt::format("{} has format {}, and this Glovebox knows formats up to {}. Run the newer "
                          "Glovebox that wrote it, or restore a backup from before the upgrade.",
                          database.getFilename(), format, newest));
}

void forbid_resuming(SQLite::Database& database) {
  database.exec("UPDATE turns SET sealed = NULL WHERE done_event IS NULL");
}

Connection::Connection(const std::filesystem::path& file, bool syncs_each_commit)
    : database_(make_private(file), SQLite::OPEN_READWRITE, kBusyLimitMs), writes_(true) {
  // A newer Glovebox's files must stay as they are, and closing would fold its log into the database.
  set_checkpoint_on_close(database_, !std::filesystem::exists(file.string() + "-wal"));
  format_of(database_);
  set_checkpoint_on_close(database_, true);
  database_.exec(
      "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; "
      "PRAGMA secure_delete = ON; PRAGMA journal_size_limit = 16777216; PRAGMA temp_store = MEMORY");
  migrate();
  database_.exec("CREATE TEMP TABLE recent_ids (session, id, PRIMARY KEY (session, id)) WITHOUT ROWID");
  watch_for_power_cuts(syncs_each_commit);
}

// It opens the file for writing all the same, as a checkpoint needs that.
Connection::Connection(const std::filesystem::path& file)
    : database_(file.string(), SQLite::OPEN_READWRITE, kBusyLimitMs) {
  database_.exec("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY");
}

// A synced commit also syncs all before it, so after a clean stop a power cut loses nothing.
Connection::~Connection() {
  if (!writes_) return;
  set_waits_for_locks(false);
  database_.tryExec("PRAGMA synchronous = FULL; DELETE FROM facts WHERE name = 'unsynced_boot'");
}

void Connection::set_waits_for_locks(bool waits) {
  sqlite3_busy_timeout(database_.getHandle(), waits ? kBusyLimitMs : 0);
}

std::size_t Connection::total_bytes(const char* table, const char* column, Rows rowids) {
  std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> value(nullptr, sqlite3_blob_close);
  std::size_t total = 0;
  while (rowids.next()) {
    if (value) {
      database_.check(sqlite3_blob_reopen(value.get(), rowids.integer(0)));
    } else {
      sqlite3_blob* opened = nullptr;
      database_.check(
          sqlite3_blob_open(database_.getHandle(), "main", table, column, rowids.integer(0), 0, &opened));
      value.reset(opened);
    }
    total += static_cast<std::size_t>(sqlite3_blob_bytes(value.get()));
  }
  return total;
}

void Connection::migrate() {
  const std::vector<std::string_view> scripts = migrations();
  for (auto format = static_cast<std::size_t>(format_of(database_)); format < scripts.size(); ++format) {
    SQLite::Transaction transaction(database_);
    database_.exec(std::string(scripts.at(format)));
    database_.exec(fmt::format("PRAGMA user_version = {}", format + 1));
    transaction.commit();
  }
}

// Commits that were not synced survive a crash of the gateway, but perhaps not one of the machine. The record
// of an action may then be lost, and a turn that resumed could repeat it. A new boot id shows such a crash.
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

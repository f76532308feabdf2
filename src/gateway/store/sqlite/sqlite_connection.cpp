#include "sqlite_connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <vector>

#include "embedded/kSqliteMigrations.hpp"
#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/protocol/record.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kBusyLimitMs = 2000;
// Only one thread at a time uses a connection.
constexpr int kOpenFlags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;

// The database's user_version is how many of these it has had. A released one never changes.
std::vector<std::string_view> migrations() {
  return split(embedded::kSqliteMigrations.substr(1), '\f');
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

// SQLite's words go to the log, and only its general cause to callers.
SqlFailure failure_for(const SQLite::Exception& problem) {
  if (const auto cause = passing_cause(problem)) return passing_outage(*cause);
  spdlog::error("the database failed: {}", problem.what());
  return {Error(ErrorCode::kStorageFailed,
                fmt::format("The gateway's database failed ({}). Try again; if it lasts, check its disk.",
                            problem.getErrorStr())),
          false};
}

// A bound statement, which is reset when this goes so that it holds no read lock.
class SqliteCursor final : public Rows::Cursor {
 public:
  explicit SqliteCursor(SQLite::Statement& statement) : statement_(statement) {}
  SqliteCursor(const SqliteCursor&) = delete;
  SqliteCursor& operator=(const SqliteCursor&) = delete;
  ~SqliteCursor() override { statement_.tryReset(); }

  bool next() override {
    try {
      return statement_.executeStep();
    } catch (const SQLite::Exception& problem) {
      throw failure_for(problem);
    }
  }
  [[nodiscard]] bool is_null(int column) const override { return statement_.isColumnNull(column); }
  [[nodiscard]] std::int64_t integer(int column) const override {
    return statement_.getColumn(column).getInt64();
  }
  [[nodiscard]] double real(int column) const override { return statement_.getColumn(column).getDouble(); }
  [[nodiscard]] std::string text(int column) const override {
    return statement_.getColumn(column).getString();
  }

 private:
  SQLite::Statement& statement_;
};

void bind_value(SQLite::Statement& statement, int index, const SqlValue& value) {
  std::visit(Overloaded{[&](std::monostate) { statement.bind(index); },
                        [&](std::int64_t number) { statement.bind(index, number); },
                        [&](Real real) { statement.bind(index, real.value); },
                        [&](const std::string* text) { statement.bind(index, *text); },
                        [&](Blob blob) {
                          statement.bind(index, blob.bytes.data(), static_cast<int>(blob.bytes.size()));
                        }},
             value);
}

}  // namespace

std::optional<std::string> passing_cause(const SQLite::Exception& problem) {
  switch (problem.getErrorCode()) {
    case SQLITE_FULL:
      return "The gateway's disk is full. Free some space, and try again.";
    case SQLITE_BUSY:
      return "Another program has locked the gateway's database. End it, and try again.";
    case SQLITE_IOERR:
      return "The gateway's disk cannot be written or read. Check its space and health, and try again.";
    default:
      return std::nullopt;
  }
}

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
  if (!database.tableExists("runs")) return;
  // Even a run that shows as queued may have been made since.
  SQLite::Statement doubt(database,
                          "UPDATE runs SET status = 'needs_person', revision = revision + 1, error = ?, "
                          "ended_ms = ? WHERE ended_ms = 0");
  doubt.bind(
      1, to_text({{"code", ErrorCode::kGatewayStopped},
                  {"message",
                   "The data is from a backup, or the machine went down, so this run may have done more than "
                   "it shows. Check the site before you run it again."}}));
  doubt.bind(2, now_ms());
  doubt.exec();
}

SqliteConnection::SqliteConnection(const std::filesystem::path& file, bool syncs_each_commit)
    : database_(make_private(file), kOpenFlags, kBusyLimitMs) {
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
  checkpointer_.emplace(database_);
}

// It opens the file for writing all the same, as a checkpoint needs that.
SqliteConnection::SqliteConnection(const std::filesystem::path& file)
    : database_(file.string(), kOpenFlags, kBusyLimitMs) {
  database_.exec("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY");
}

// A synced commit also syncs all before it, so after a clean stop a power cut loses nothing.
SqliteConnection::~SqliteConnection() {
  if (!checkpointer_) return;
  set_waits_for_locks(false);
  database_.tryExec("PRAGMA synchronous = FULL; DELETE FROM facts WHERE name = 'unsynced_boot'");
}

void SqliteConnection::begin(Transaction kind) {
  transaction_ = kind;
  run(kind == Transaction::kRead ? "BEGIN" : "BEGIN IMMEDIATE");
}

void SqliteConnection::set_waits_for_locks(bool waits) {
  sqlite3_busy_timeout(database_.getHandle(), waits ? kBusyLimitMs : 0);
}

Rows SqliteConnection::query_with(Sql sql, std::span<const SqlValue> values) {
  try {
    auto prepared = statements_.find(std::string_view(sql.sqlite));
    if (prepared == statements_.end())
      prepared = statements_.try_emplace(sql.sqlite, database_, sql.sqlite).first;
    SQLite::Statement& statement = prepared->second;
    // PostgreSQL's wording may take more values.
    for (int index = 0; index < statement.getBindParameterCount(); ++index)
      bind_value(statement, index + 1, values[static_cast<std::size_t>(index)]);
    return Rows(std::make_unique<SqliteCursor>(statement));
  } catch (const SQLite::Exception& problem) {
    throw failure_for(problem);
  }
}

void SqliteConnection::run_with(Sql sql, std::span<const SqlValue> values) {
  if (sql.sqlite != nullptr) query_with(sql, values).next();
}

// It reads only the page on which each row starts, where length() would also read a long text's overflow
// pages.
std::size_t SqliteConnection::journal_bytes(SessionKey session) {
  std::unique_ptr<sqlite3_blob, int (*)(sqlite3_blob*)> value(nullptr, sqlite3_blob_close);
  std::size_t total = 0;
  for (Rows keys = query("SELECT key FROM journal WHERE session = ?", session); keys.next();) {
    sqlite3_blob* opened = nullptr;
    const int result = value ? sqlite3_blob_reopen(value.get(), keys.integer(0))
                             : sqlite3_blob_open(database_.getHandle(), "main", "journal", "entry",
                                                 keys.integer(0), 0, &opened);
    if (result != SQLITE_OK) throw failure_for(SQLite::Exception(database_.getHandle(), result));
    if (opened != nullptr) value.reset(opened);
    total += static_cast<std::size_t>(sqlite3_blob_bytes(value.get()));
  }
  return total;
}

bool SqliteConnection::empty_log() {
  const auto alone = checkpointer_ ? checkpointer_->pause() : std::unique_lock<std::mutex>();
  try {
    return number("PRAGMA wal_checkpoint(TRUNCATE)") == 0;
  } catch (const SqlFailure& failure) {
    return !failure.is_outage;
  }
}

void SqliteConnection::migrate() {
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
void SqliteConnection::watch_for_power_cuts(bool syncs_each_commit) {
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

#include "../manifest.hpp"
#include "stores.hpp"

#define FILE_COLUMNS "path, kind, mode, content, size, modified_ms"
#define SELECT_FILES "SELECT " FILE_COLUMNS " FROM files "
// A statement in which a column is among the texts of the JSON list ?2.
#define AMONG_TEXTS(before, after)                          \
  Sql(before " IN (SELECT value FROM json_each(?2))" after, \
      before " = ANY (ARRAY(SELECT json_array_elements_text(CAST(?2 AS json))))" after)

namespace glovebox::gateway {
namespace {

// Rows in one job, behind which every other session's tokens wait.
constexpr std::int64_t kFilesPerJob = 500;

WorkspaceEntry entry_in(const Rows& rows) {
  return {rows.text(0),
          static_cast<WorkspaceEntry::Kind>(rows.integer(1)),
          static_cast<int>(rows.integer(2)),
          rows.text(3),
          rows.integer(4),
          rows.integer(5)};
}

std::optional<WorkspaceEntry> find_entry(Connection& db, SessionKey session, const std::string& path) {
  Rows rows = db.query(SELECT_FILES "WHERE session = ? AND path = ?", session, path);
  if (!rows.next()) return std::nullopt;
  return entry_in(rows);
}

std::vector<WorkspaceEntry> entries_in(Rows rows) {
  std::vector<WorkspaceEntry> entries;
  while (rows.next()) entries.push_back(entry_in(rows));
  return entries;
}

void require_owner(Connection& db, SessionKey session, const std::string& replica_id) {
  db.run(among_replicas("SELECT require_lease(?, ?, NULL)"), session, replica_id);
}

// The next texts of a set, as a JSON list.
std::string take_some(std::set<std::string>::const_iterator& next, const std::set<std::string>& all) {
  Json some = Json::array();
  for (; std::ssize(some) < kFilesPerJob && next != all.end(); ++next) some.push_back(*next);
  return to_text(some);
}

class SqlManifest final : public Manifest {
 public:
  SqlManifest(Connection& db, SessionKey session) : db_(db), session_(session) {}

 private:
  bool session_exists() override { return has_session(db_, session_); }

  std::optional<WorkspaceEntry> row_at(const std::string& path) override {
    return find_entry(db_, session_, path);
  }

  // '0' is the character after '/'.
  bool has_rows_under(const std::string& folder) override {
    Rows rows = db_.query("SELECT 1 FROM files WHERE session = ? AND path > ? AND path < ?", session_,
                          folder + "/", folder + "0");
    return rows.next();
  }

  Totals add_to_totals(Totals change) override {
    db_.run(
        "UPDATE sessions SET workspace_entries = workspace_entries + ?, workspace_bytes = workspace_bytes + "
        "? "
        "WHERE key = ?",
        change.entries, change.bytes, session_);
    Rows rows = db_.query("SELECT workspace_entries, workspace_bytes FROM sessions WHERE key = ?", session_);
    return rows.next() ? Totals{rows.integer(0), rows.integer(1)} : Totals();
  }

  void insert_row(const WorkspaceEntry& entry) override {
    db_.run("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", session_, entry.path,
            static_cast<std::int64_t>(entry.kind), entry.mode, entry.content, entry.size, entry.modified_ms);
  }

  std::vector<WorkspaceEntry> delete_rows(const std::vector<std::string>& paths) override {
    return entries_in(
        db_.query(AMONG_TEXTS("DELETE FROM files WHERE session = ?1 AND path", " RETURNING " FILE_COLUMNS),
                  session_, to_text(paths)));
  }

  Connection& db_;
  SessionKey session_;
};

class SqlFileIndex final : public FileIndex {
 public:
  explicit SqlFileIndex(Database& database) : database_(database) {}

  Task<FilePlacement> put(SessionKey session, WorkspaceEntry file, bool keep_existing,
                          std::int64_t quota_bytes) override {
    return database_.write([=, replica_id = database_.replica_id](Connection& db) {
      require_owner(db, session, replica_id);
      touch_session(db, session);
      return SqlManifest(db, session).put(file, keep_existing, quota_bytes);
    });
  }

  Task<std::optional<WorkspaceEntry>> find(SessionKey session, std::string path) override {
    return database_.read([=](Connection& db) { return SqlManifest(db, session).find(path); });
  }

  Task<BlobNames> apply(SessionKey session, const WorkspaceChanges& changes,
                        std::int64_t quota_bytes) override {
    return database_.write(
        [session, &changes, quota_bytes, replica_id = database_.replica_id](Connection& db) {
          require_owner(db, session, replica_id);
          return SqlManifest(db, session).apply(changes, quota_bytes);
        });
  }

  Task<BlobNames> unnamed_among(SessionKey session, BlobNames blobs) override {
    auto next = blobs.begin();
    const Database::Job job = [&](Connection& db) {
      const Sql named(
          "SELECT value FROM json_each(?2) WHERE EXISTS (SELECT 1 FROM files INDEXED BY files_by_blob "
          "WHERE session = ?1 AND content = value AND kind = 0)",
          "SELECT value FROM json_array_elements_text(CAST(?2 AS json)) WHERE EXISTS "
          "(SELECT 1 FROM files WHERE session = ?1 AND content = value AND kind = 0 OFFSET 0)");
      for (Rows rows = db.query(named, session, take_some(next, blobs)); rows.next();)
        blobs.erase(rows.text(0));
    };
    while (next != blobs.end()) co_await database_.read(job);
    co_return blobs;
  }

  Task<std::set<SessionKey>> erased_among(std::set<SessionKey> sessions) override {
    return database_.read([sessions = std::move(sessions)](Connection& db) {
      std::set<SessionKey> erased = sessions;
      // Files with a number that this database never gave out are another database's.
      const SessionKey highest = db.number(
          {"SELECT seq FROM sqlite_sequence WHERE name = 'sessions'",
           "SELECT pg_sequence_last_value(CAST(pg_get_serial_sequence('sessions', 'key') AS regclass))"});
      std::erase_if(erased,
                    [&](SessionKey session) { return session > highest || has_session(db, session); });
      return erased;
    });
  }

  // The plus keeps SQLite from using files_by_blob, which is not in order of path.
  Task<std::vector<WorkspaceEntry>> list_files(SessionKey session, std::string after_path,
                                               int limit) override {
    return database_.read([=](Connection& db) {
      return entries_in(db.query(SELECT_FILES
                                 "WHERE session = ? AND path > ? AND +kind = 0 ORDER BY path LIMIT ?",
                                 session, after_path, limit));
    });
  }

  Task<std::vector<WorkspaceEntry>> all_entries(SessionKey session) override {
    std::vector<WorkspaceEntry> entries;
    const auto job = [&](Connection& db) {
      const std::size_t before = entries.size();
      Rows rows = db.query(SELECT_FILES "WHERE session = ? AND path > ? ORDER BY path LIMIT ?", session,
                           entries.empty() ? std::string() : entries.back().path, kFilesPerJob);
      while (rows.next()) entries.push_back(entry_in(rows));
      return entries.size() == before + kFilesPerJob;
    };
    for (bool more = true; more;) more = co_await database_.read(job);
    co_return entries;
  }

  Task<std::vector<WorkspaceEntry>> entries_at(SessionKey session, std::set<std::string> paths) override {
    std::vector<WorkspaceEntry> entries;
    auto next = paths.begin();
    const Database::Job job = [&](Connection& db) {
      Rows rows = db.query(AMONG_TEXTS(SELECT_FILES "WHERE session = ?1 AND path", " ORDER BY path"), session,
                           take_some(next, paths));
      while (rows.next()) entries.push_back(entry_in(rows));
    };
    while (next != paths.end()) co_await database_.read(job);
    co_return entries;
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<FileIndex> make_sql_file_index(Database& database) {
  return std::make_unique<SqlFileIndex>(database);
}

}  // namespace glovebox::gateway

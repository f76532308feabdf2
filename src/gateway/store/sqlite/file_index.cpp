#include "../manifest.hpp"
#include "stores.hpp"

#define SELECT_FILES "SELECT path, kind, mode, content, size, modified_ms FROM files "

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

class SqliteManifest final : public Manifest {
 public:
  SqliteManifest(Connection& db, SessionKey session) : db_(db), session_(session) {}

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

  void delete_row(const std::string& path) override {
    db_.run("DELETE FROM files WHERE session = ? AND path = ?", session_, path);
  }

  Connection& db_;
  SessionKey session_;
};

class SqliteFileIndex final : public FileIndex {
 public:
  explicit SqliteFileIndex(Database& database) : database_(database) {}

  Task<FilePlacement> put(SessionKey session, WorkspaceEntry file, bool keep_existing,
                          std::int64_t quota_bytes) override {
    return database_.write([=](Connection& db) {
      touch_session(db, session);
      return SqliteManifest(db, session).put(file, keep_existing, quota_bytes);
    });
  }

  Task<std::optional<WorkspaceEntry>> find(SessionKey session, std::string path) override {
    return database_.read([=](Connection& db) { return SqliteManifest(db, session).find(path); });
  }

  Task<BlobNames> apply(SessionKey session, const WorkspaceChanges& changes,
                        std::int64_t quota_bytes) override {
    return database_.write([session, &changes, quota_bytes](Connection& db) {
      return SqliteManifest(db, session).apply(changes, quota_bytes);
    });
  }

  Task<BlobNames> unnamed_among(SessionKey session, BlobNames blobs) override {
    auto next = blobs.begin();
    const Database::Job job = [&](Connection& db) {
      for (int done = 0; done < kFilesPerJob && next != blobs.end(); ++done) {
        Rows rows = db.query(
            "SELECT 1 FROM files INDEXED BY files_by_blob WHERE session = ? AND content = ? AND kind = 0",
            session, *next);
        next = rows.next() ? blobs.erase(next) : std::next(next);
      }
    };
    while (next != blobs.end()) co_await database_.read(job);
    co_return blobs;
  }

  Task<std::set<SessionKey>> erased_among(std::set<SessionKey> sessions) override {
    return database_.read([sessions = std::move(sessions)](Connection& db) {
      std::set<SessionKey> erased = sessions;
      std::erase_if(erased, [&db](SessionKey session) { return has_session(db, session); });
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
      for (int done = 0; done < kFilesPerJob && next != paths.end(); ++done, ++next) {
        if (auto entry = find_entry(db, session, *next)) entries.push_back(std::move(*entry));
      }
    };
    while (next != paths.end()) co_await database_.read(job);
    co_return entries;
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<FileIndex> make_sqlite_file_index(Database& database) {
  return std::make_unique<SqliteFileIndex>(database);
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/store/file_index.hpp"

#include <fmt/format.h>

#include "connection.hpp"
#include "glovebox/common/text.hpp"

#define SELECT_FILES "SELECT path, blob, sha256, size, modified_ms FROM files "

namespace glovebox::gateway {
namespace {

FileRecord file_in(const Rows& rows) {
  return {rows.text(0), rows.text(1), rows.text(2), rows.integer(3), rows.integer(4)};
}

std::optional<FileRecord> find_file(Connection& db, SessionKey session, const std::string& path) {
  Rows rows = db.query(SELECT_FILES "WHERE session = ? AND path = ?", session, path);
  if (!rows.next()) return std::nullopt;
  return file_in(rows);
}

bool is_folder(Connection& db, SessionKey session, const std::string& path) {
  // '0' is the character after '/'.
  return db
      .query("SELECT 1 FROM files WHERE session = ? AND path > ? AND path < ?", session, path + "/",
             path + "0")
      .next();
}

std::string free_name(Connection& db, SessionKey session, const std::string& wanted) {
  const std::string extension = std::filesystem::path(wanted).extension().string();
  std::string path = wanted;
  for (int number = 2; find_file(db, session, path) || is_folder(db, session, path); ++number) {
    path = fmt::format("{} ({}){}", wanted.substr(0, wanted.size() - extension.size()), number, extension);
  }
  return path;
}

void check_no_clash(Connection& db, SessionKey session, const std::string& path) {
  if (is_folder(db, session, path))
    throw Error("conflict", quote(path) + " is a folder. Choose another path.");
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (find_file(db, session, path.substr(0, slash))) {
      throw Error("conflict",
                  quote(path.substr(0, slash)) + " is a file, not a folder. Choose another path.");
    }
  }
}

void check_quota(Connection& db, SessionKey session, std::int64_t quota_bytes) {
  Rows totals = db.query("SELECT count(*), sum(size) FROM files WHERE session = ?", session);
  if (totals.next() && (totals.integer(0) > FileIndex::kMaxFiles || totals.integer(1) > quota_bytes)) {
    throw Error("too_large",
                fmt::format("A workspace holds {} files and {} bytes at most. Use a new session, or raise "
                            "[limits] workspace_mb.",
                            FileIndex::kMaxFiles, quota_bytes));
  }
}

}  // namespace

Task<FilePlacement> FileIndex::put(SessionKey session, FileRecord file, bool keep_existing,
                                   std::int64_t quota_bytes) {
  FilePlacement placement;
  const Database::Job job = [&](Connection& db) {
    if (!db.query("SELECT 1 FROM sessions WHERE key = ?", session).next())
      throw Error("not_found", "The session was deleted.");
    if (keep_existing) file.path = free_name(db, session, file.path);
    check_no_clash(db, session, file.path);
    if (const auto old = find_file(db, session, file.path)) placement.replaced_blob = old->blob;
    db.run("INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?)", session, file.path, file.blob,
           file.sha256, file.size, file.modified_ms);
    check_quota(db, session, quota_bytes);
  };
  co_await database_.write(job);
  placement.file = std::move(file);
  co_return placement;
}

Task<std::optional<FileRecord>> FileIndex::find(SessionKey session, std::string path) {
  std::optional<FileRecord> file;
  const Database::Job job = [&](Connection& db) { file = find_file(db, session, path); };
  co_await database_.read(job);
  co_return file;
}

Task<std::vector<FileRecord>> FileIndex::list(SessionKey session, std::string after_path, int limit) {
  std::vector<FileRecord> files;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(SELECT_FILES "WHERE session = ? AND path > ? ORDER BY path LIMIT ?", session,
                         after_path, limit);
    while (rows.next()) files.push_back(file_in(rows));
  };
  co_await database_.read(job);
  co_return files;
}

}  // namespace glovebox::gateway

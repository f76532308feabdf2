#include "glovebox/gateway/store/file_index.hpp"

#include <fmt/format.h>

#include <deque>

#include "connection.hpp"
#include "glovebox/base/text.hpp"

#define SELECT_FILES "SELECT path, kind, mode, content, size, modified_ms FROM files "

namespace glovebox::gateway {
namespace {

using EntryKind = WorkspaceEntry::Kind;

constexpr int kMaxLinksInPath = 40;

WorkspaceEntry entry_in(const Rows& rows) {
  return {rows.text(0),
          static_cast<EntryKind>(rows.integer(1)),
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

// As the kernel would, but in the manifest.
std::string without_links(Connection& db, SessionKey session, const std::string& path) {
  const auto refusal = [&path](std::string_view why) {
    return invalid_request(fmt::format("The path {} is refused: {}.", quote(path), why));
  };
  std::deque<std::string> ahead;
  const auto put_ahead = [&ahead](std::string_view more) {
    const std::vector<std::string_view> names = split(more, '/');
    ahead.insert(ahead.begin(), names.begin(), names.end());
  };
  put_ahead(path);
  std::vector<std::string> reached;
  for (int links = 0; !ahead.empty();) {
    const std::string name = std::move(ahead.front());
    ahead.pop_front();
    if (name == ".." && reached.empty()) throw refusal("a link in it leads out of the workspace");
    if (name == "..") reached.pop_back();
    if (name.empty() || name == "." || name == "..") continue;
    reached.push_back(name);
    const auto entry = find_entry(db, session, fmt::format("{}", fmt::join(reached, "/")));
    if (!entry || entry->kind != EntryKind::kLink) continue;
    if (++links > kMaxLinksInPath) throw refusal("its links lead round in a circle");
    reached.pop_back();
    std::string target = entry->content + "/";
    if (target.starts_with("/workspace/")) {
      reached.clear();
      target.erase(0, target.find('/', 1));
    } else if (target.starts_with('/')) {
      throw refusal("a link in it leads out of the workspace");
    }
    put_ahead(target);
  }
  return workspace_path(fmt::format("{}", fmt::join(reached, "/")));
}

// A folder has a row of its own only once a shell has seen it.
bool is_folder(Connection& db, SessionKey session, const std::string& path) {
  if (const auto entry = find_entry(db, session, path)) return entry->kind == EntryKind::kFolder;
  // '0' is the character after '/'.
  return db
      .query("SELECT 1 FROM files WHERE session = ? AND path > ? AND path < ?", session, path + "/",
             path + "0")
      .next();
}

std::string free_name(Connection& db, SessionKey session, const std::string& wanted) {
  const std::string extension = std::filesystem::path(wanted).extension().string();
  std::string path = wanted;
  for (int number = 2; find_entry(db, session, path) || is_folder(db, session, path); ++number) {
    path = fmt::format("{} ({}){}", wanted.substr(0, wanted.size() - extension.size()), number, extension);
  }
  return path;
}

void check_no_clash(Connection& db, SessionKey session, const std::string& path) {
  if (is_folder(db, session, path))
    throw Error(ErrorCode::kConflict, quote(path) + " is a folder. Choose another path.");
  for (auto slash = path.find('/'); slash != std::string::npos; slash = path.find('/', slash + 1)) {
    if (const auto above = find_entry(db, session, path.substr(0, slash)); above && above->is_file())
      throw Error(ErrorCode::kConflict,
                  quote(above->path) + " is a file, not a folder. Choose another path.");
  }
}

void check_quota(Connection& db, SessionKey session, std::int64_t quota_bytes) {
  Rows totals = db.query("SELECT count(*), sum(size) FROM files WHERE session = ?", session);
  if (totals.next() && (totals.integer(0) > kMaxWorkspaceEntries || totals.integer(1) > quota_bytes)) {
    throw Error(ErrorCode::kTooLarge,
                fmt::format("A workspace holds {} files and {} bytes at most. Use a new session, or raise "
                            "[limits] workspace_mb.",
                            kMaxWorkspaceEntries, quota_bytes));
  }
}

void require_session(Connection& db, SessionKey session) {
  if (!db.query("SELECT 1 FROM sessions WHERE key = ?", session).next())
    throw Error(ErrorCode::kNotFound, "The session was deleted.");
}

void remove_entry(Connection& db, SessionKey session, const std::string& path, BlobNames& dropped) {
  const auto old = find_entry(db, session, path);
  if (!old) return;
  if (old->is_file()) dropped.insert(old->content);
  db.run("DELETE FROM files WHERE session = ? AND path = ?", session, path);
}

void put_entry(Connection& db, SessionKey session, const WorkspaceEntry& entry, BlobNames& dropped) {
  remove_entry(db, session, entry.path, dropped);
  db.run("INSERT INTO files VALUES (?, ?, ?, ?, ?, ?, ?)", session, entry.path,
         static_cast<std::int64_t>(entry.kind), entry.mode, entry.content, entry.size, entry.modified_ms);
}

}  // namespace

Task<FilePlacement> FileIndex::put(SessionKey session, WorkspaceEntry file, bool keep_existing,
                                   std::int64_t quota_bytes) {
  FilePlacement placement;
  const Database::Job job = [&](Connection& db) {
    require_session(db, session);
    file.path = without_links(db, session, file.path);
    if (keep_existing) file.path = free_name(db, session, file.path);
    check_no_clash(db, session, file.path);
    if (const auto old = find_entry(db, session, file.path)) file.mode = old->mode;
    put_entry(db, session, file, placement.replaced);
    db.run("UPDATE sessions SET updated_ms = ? WHERE key = ?", now_ms(), session);
    check_quota(db, session, quota_bytes);
  };
  co_await database_.write(job);
  placement.file = std::move(file);
  co_return placement;
}

Task<std::optional<WorkspaceEntry>> FileIndex::find(SessionKey session, std::string path) {
  std::optional<WorkspaceEntry> entry;
  const Database::Job job = [&](Connection& db) {
    path = without_links(db, session, path);
    entry = find_entry(db, session, path);
    if (!entry && is_folder(db, session, path)) entry = WorkspaceEntry{path, EntryKind::kFolder};
  };
  co_await database_.read(job);
  co_return entry;
}

Task<BlobNames> FileIndex::apply(SessionKey session, const WorkspaceChanges& changes,
                                 std::int64_t quota_bytes) {
  BlobNames dropped;
  const Database::Job job = [&](Connection& db) {
    require_session(db, session);
    for (const std::string& path : changes.removed) remove_entry(db, session, path, dropped);
    for (const WorkspaceEntry& entry : changes.put) put_entry(db, session, entry, dropped);
    if (!changes.put.empty()) check_quota(db, session, quota_bytes);
  };
  co_await database_.write(job);
  co_return dropped;
}

Task<std::set<SessionKey>> FileIndex::erased_among(std::set<SessionKey> sessions) {
  const Database::Job job = [&](Connection& db) {
    std::erase_if(sessions, [&](SessionKey session) {
      return db.query("SELECT 1 FROM sessions WHERE key = ?", session).next();
    });
  };
  co_await database_.read(job);
  co_return sessions;
}

Task<BlobNames> FileIndex::unnamed_among(SessionKey session, BlobNames blobs) {
  const Database::Job job = [&](Connection& db) {
    std::erase_if(blobs, [&](const std::string& blob) {
      return db
          .query(
              "SELECT 1 FROM files INDEXED BY files_by_blob WHERE session = ? AND content = ? AND kind = 0",
              session, blob)
          .next();
    });
  };
  co_await database_.read(job);
  co_return blobs;
}

Task<std::vector<WorkspaceEntry>> FileIndex::list_files(SessionKey session, std::string after_path,
                                                        int limit) {
  std::vector<WorkspaceEntry> files;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(SELECT_FILES "WHERE session = ? AND path > ? AND +kind = 0 ORDER BY path LIMIT ?",
                         session, after_path, limit);
    while (rows.next()) files.push_back(entry_in(rows));
  };
  co_await database_.read(job);
  co_return files;
}

Task<std::vector<WorkspaceEntry>> FileIndex::all_entries(SessionKey session) {
  std::vector<WorkspaceEntry> entries;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(SELECT_FILES "WHERE session = ? ORDER BY path", session);
    while (rows.next()) entries.push_back(entry_in(rows));
  };
  co_await database_.read(job);
  co_return entries;
}

Task<std::vector<WorkspaceEntry>> FileIndex::entries_at(SessionKey session, std::set<std::string> paths) {
  std::vector<WorkspaceEntry> entries;
  const Database::Job job = [&](Connection& db) {
    for (const std::string& path : paths) {
      if (auto entry = find_entry(db, session, path)) entries.push_back(std::move(*entry));
    }
  };
  if (!paths.empty()) co_await database_.read(job);
  co_return entries;
}

}  // namespace glovebox::gateway

#include <fcntl.h>
#include <fmt/format.h>

#include "glovebox/base/files.hpp"
#include "sqlite_connection.hpp"
#include "sqlite_storage.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kLockLimitMs = 30000;
constexpr int kFirstFormatThatResumes = 4;

SqliteSnapshot finish_copy(const std::filesystem::path& file) {
  SQLite::Database copy(file.string(), SQLite::OPEN_READWRITE);
  if (const std::string verdict = copy.execAndGet("PRAGMA quick_check(1)").getString(); verdict != "ok")
    throw Error(ErrorCode::kStorageFailed, "The copy of the database is damaged: " + verdict);
  copy.exec("PRAGMA secure_delete = ON");
  // The gateway goes on with these turns, so from the copy they would repeat its actions.
  if (format_of(copy) >= kFirstFormatThatResumes) {
    forbid_resuming(copy);
    copy.exec("DELETE FROM facts");
  }
  SqliteSnapshot snapshot{copy.execAndGet("SELECT count(*) FROM sessions").getInt64(),
                          copy.execAndGet("SELECT count(*) FROM turns WHERE done_event IS NULL").getInt64()};
  SQLite::Statement named(copy, "SELECT DISTINCT session, content FROM files WHERE kind = 0");
  while (named.executeStep())
    snapshot.blobs.emplace_back(named.getColumn(0).getInt64(), named.getColumn(1).getString());
  return snapshot;
}

}  // namespace

SqliteSnapshot copy_sqlite_storage(const std::filesystem::path& from, const std::filesystem::path& to) {
  try {
    SQLite::Database source(from.string(), SQLite::OPEN_READONLY, kLockLimitMs);
    format_of(source);
    open_file(to, O_WRONLY | O_CREAT | O_EXCL);
    SQLite::Statement vacuum(source, "VACUUM INTO ?");
    vacuum.bind(1, to.string());
    vacuum.exec();
    return finish_copy(to);
  } catch (const SQLite::Exception& problem) {
    throw Error(ErrorCode::kStorageFailed,
                fmt::format("Cannot copy {} to {}: {}.", from.string(), to.string(), problem.what()));
  }
}

}  // namespace glovebox::gateway

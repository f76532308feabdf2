#include "erasure.hpp"

#include <array>

namespace glovebox::gateway {
namespace {

constexpr auto kSliceTime = std::chrono::milliseconds(2);

// The larger a table's rows may be, the fewer go at once. What is left after these is small.
constexpr std::array kSliceDeletions = {
    "DELETE FROM journal WHERE key IN (SELECT key FROM journal WHERE session = ?1 LIMIT 1) RETURNING 1",
    "DELETE FROM screenshots WHERE session = ?1 "
    "AND call_id IN (SELECT call_id FROM screenshots WHERE session = ?1 LIMIT 1) RETURNING 1",
    "DELETE FROM session_parts WHERE session = ?1 "
    "AND number IN (SELECT number FROM session_parts WHERE session = ?1 LIMIT 1) RETURNING 1",
    "DELETE FROM files WHERE session = ?1 "
    "AND path IN (SELECT path FROM files WHERE session = ?1 LIMIT 64) RETURNING 1",
    "DELETE FROM turns WHERE key IN (SELECT key FROM turns WHERE session = ?1 LIMIT 4) RETURNING 1",
    "DELETE FROM events WHERE session = ?1 AND id IN (SELECT id FROM events WHERE session = ?1 LIMIT 8) "
    "RETURNING 1"};

// True if that was the last.
bool erase_slice(Connection& db, SessionKey session) {
  const Deadline deadline = after(kSliceTime);
  for (const char* sql : kSliceDeletions) {
    while (db.number(sql, session) != 0) {
      if (Clock::now() >= deadline) return false;
    }
  }
  db.run("DELETE FROM sessions WHERE key = ?", session);
  return true;
}

}  // namespace

void mark_erased(Connection& db, SessionKey session) {
  db.run("UPDATE sessions SET key_id = 'erased', subject = '' WHERE key = ? AND key_id != 'erased'", session);
  db.run("UPDATE turns SET sealed = NULL, done_event = 0 WHERE session = ? AND done_event IS NULL", session);
}

// Erased bytes are overwritten, so each slice adds as much to the log as it deletes.
Task<> erase_marked(Database& database, SessionKey session) {
  const auto slice = [session](Connection& db) { return erase_slice(db, session); };
  for (;;) {
    const bool is_gone = co_await database.write(slice);
    if (is_gone) co_return;
    co_await database.checkpoint();
  }
}

Task<> erase_in_slices(Database& database, const char* statement, std::int64_t value) {
  const auto slice = [=](Connection& db) { return db.number(statement, value) != 0; };
  for (bool erased = true; erased;) erased = co_await database.write(slice);
}

Task<> erase_all_marked(Database& database) {
  const auto find_marked = [](Connection& db) {
    std::vector<SessionKey> sessions;
    for (Rows rows = db.query("SELECT key FROM sessions WHERE key_id = 'erased'"); rows.next();)
      sessions.push_back(rows.integer(0));
    return sessions;
  };
  const std::vector<SessionKey> marked = co_await database.read(find_marked);
  for (const SessionKey session : marked) co_await erase_marked(database, session);
}

}  // namespace glovebox::gateway

#include "event_log.hpp"

#include <algorithm>

#include "glovebox/protocol/event.hpp"
#include "stores.hpp"

namespace glovebox::gateway {
namespace {

// Each read scans the staged rows, and each move writes a page for every session among them.
constexpr std::int64_t kMostStagedRows = 4096;
constexpr std::size_t kMostStagedEventBytes = 1024;
constexpr auto kTimeBetweenMoves = std::chrono::seconds(1);
// Under load many commits are lone ones too, and would each write pages of their own.
constexpr auto kBusyAfterSharedCommit = std::chrono::milliseconds(200);

bool is_worth_staging(const StoredEvent& event) {
  return event.name == event::Text::kName && event.data.size() <= kMostStagedEventBytes;
}

void follow_event(Connection& db, SessionKey session, const StoredEvent& event) {
  if (event.name == event::Approval::kName || event.name == event::ApprovalResolved::kName) {
    db.run(
        "INSERT INTO approvals VALUES (?, ?, ?) ON CONFLICT (approval_id) DO UPDATE SET resolved = "
        "excluded.resolved",
        string_member(parse_own_json(event.data), "approval_id"), session,
        event.name == event::Approval::kName ? 0 : 1);
  } else if (event.name == event::Start::kName) {
    db.run("UPDATE turns SET start_event = ? WHERE turn_id = ?", event.id, event.turn_id);
    touch_session(db, session);
  } else if (event.name == event::Done::kName) {
    db.run("UPDATE turns SET done_event = ?, sealed = NULL WHERE turn_id = ?", event.id, event.turn_id);
    touch_session(db, session);
  }
}

}  // namespace

// recent_ids is in memory, and stands in for the index that the staged rows lack.
std::int64_t EventWriter::add(Connection& db, SessionKey session, const std::vector<StoredEvent>& events) {
  if (events.empty()) return 0;
  if (db.shares_commit()) busy_until_ = after(kBusyAfterSharedCommit);
  const bool stages = Clock::now() < busy_until_ && std::ranges::all_of(events, is_worth_staging);
  const bool is_first = next_move_ == Deadline();
  if (db.stages_events() && (is_first || (!stages && Clock::now() >= next_move_))) move_staged(db);
  may_have_staged_ = may_have_staged_ || stages;
  std::int64_t bytes = 0;
  for (const StoredEvent& event : events) {
    if (may_have_staged_) db.run("INSERT INTO recent_ids VALUES (?, ?)", session, event.id);
    const bool is_taken =
        stages && db.query("SELECT 1 FROM events WHERE session = ? AND id = ?", session, event.id).next();
    db.run(stages && !is_taken ? "INSERT INTO staged_events VALUES (?, ?, ?, ?, ?)"
                               : "INSERT INTO events VALUES (?, ?, ?, ?, ?)",
           session, event.id, event.turn_id, event.name, event.data);
    follow_event(db, session, event);
    if (event.name != event::Text::kName) bytes += std::ssize(event.data);
  }
  if (stages && db.number("SELECT last_insert_rowid()") >= kMostStagedRows) move_staged(db);
  return bytes;
}

void EventWriter::move_staged(Connection& db) {
  next_move_ = after(kTimeBetweenMoves);
  db.run("DELETE FROM recent_ids");
  // It stays true after a move, which may yet be rolled back.
  may_have_staged_ = db.query("SELECT 1 FROM staged_events").next();
  if (!may_have_staged_) return;
  db.run("INSERT OR IGNORE INTO events SELECT * FROM staged_events ORDER BY session, id");
  db.run("DELETE FROM staged_events");
}

std::int64_t last_event_of(Connection& db, SessionKey session) {
  return db.number({"SELECT max(id) FROM (SELECT max(id) AS id FROM events WHERE session = ?1 "
                    "UNION ALL SELECT max(id) FROM staged_events WHERE session = ?1)",
                    "SELECT max(id) FROM events WHERE session = ?1"},
                   session);
}

std::vector<StoredEvent> page_of_events(Connection& db, SessionKey session, std::int64_t after_id) {
  Rows rows = db.query(
      {"SELECT id, turn_id, name, data FROM events WHERE session = ?1 AND id > ?2 UNION ALL "
       "SELECT id, turn_id, name, data FROM staged_events WHERE session = ?1 AND id > ?2 ORDER BY id LIMIT "
       "?3",
       "SELECT id, turn_id, name, data FROM events WHERE session = ?1 AND id > ?2 ORDER BY id LIMIT ?3"},
      session, after_id, SessionStore::kEventPageSize);
  std::vector<StoredEvent> events;
  for (std::size_t bytes = 0; bytes < SessionStore::kEventPageBytes && rows.next();
       bytes += events.back().data.size())
    events.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.text(3)});
  return events;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/store/session_store.hpp"

#include "connection.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

#define SELECT_SESSIONS \
  "SELECT key, session_id, key_id, subject, settings, created_ms, updated_ms FROM sessions "

#define SELECT_TURNS                                                                     \
  "SELECT s.key, s.session_id, t.turn_id, t.request_hash, t.start_event IS NOT NULL, "   \
  "coalesce(t.start_event - 1, (SELECT max(id) FROM events WHERE session = s.key), 0), " \
  "(SELECT data FROM events WHERE session = s.key AND id = t.done_event) "               \
  "FROM turns t CROSS JOIN sessions s ON s.key = t.session "

namespace glovebox::gateway {
namespace {

constexpr std::size_t kEventPageBytes = std::size_t{256} * 1024;
constexpr std::int64_t kIdempotencyMs = std::int64_t{24} * 3600 * 1000;

std::vector<SessionRecord> sessions_in(Rows rows) {
  std::vector<SessionRecord> sessions;
  while (rows.next()) {
    sessions.push_back({rows.integer(0),
                        rows.text(1),
                        {rows.text(2), rows.text(3)},
                        Json::parse(rows.text(4)),
                        rows.integer(5),
                        rows.integer(6)});
  }
  return sessions;
}

std::optional<TurnRecord> turn_in(Rows rows) {
  if (!rows.next()) return std::nullopt;
  TurnRecord turn{rows.integer(0), rows.text(1),         rows.text(2),
                  rows.text(3),    rows.integer(4) != 0, rows.integer(5)};
  if (!rows.is_null(6)) turn.done = rows.text(6);
  return turn;
}

std::int64_t last_event_of(Connection& db, SessionKey session) {
  Rows rows = db.query("SELECT max(id) FROM events WHERE session = ?", session);
  return rows.next() ? rows.integer(0) : 0;
}

std::vector<UnfinishedTurn> unfinished_turns_of(Connection& db, const Sealer& sealer, SessionKey session) {
  std::vector<UnfinishedTurn> turns;
  Rows rows = db.query(
      "SELECT turn_id, request, progress, start_event IS NOT NULL, standing, sealed FROM turns "
      "WHERE session = ? AND done_event IS NULL ORDER BY start_event IS NULL, key",
      session);
  while (rows.next()) {
    turns.push_back({rows.text(0), Json::parse(rows.text(1)), Json::parse(rows.text(2)), rows.integer(3) != 0,
                     Json::parse(rows.text(4)),
                     Json::parse(sealer.open(rows.text(5), rows.text(0)).value_or("null"))});
  }
  if (turns.empty()) return turns;
  // One turn runs at a time, and nothing is journalled between a call and its result.
  Rows last = db.query(
      "SELECT turn_id, kind, call_id FROM journal WHERE session = ? ORDER BY key DESC LIMIT 1", session);
  if (last.next() && last.text(0) == turns.front().turn_id) {
    turns.front().in_journal = true;
    if (last.text(1) == "call") turns.front().open_call_id = last.text(2);
    Rows approval = db.query("SELECT approval_id FROM approvals WHERE session = ? AND NOT resolved", session);
    if (approval.next()) turns.front().open_approval_id = approval.text(0);
  }
  return turns;
}

void add_event(Connection& db, SessionKey session, const Event& event) {
  db.run("INSERT INTO events VALUES (?, ?, ?, ?, ?)", session, event.id, event.turn_id, event.name,
         event.data);
  if (event.name == "approval" || event.name == "approval_resolved") {
    db.run("INSERT OR REPLACE INTO approvals VALUES (? ->> 'approval_id', ?, ? != 'approval')", event.data,
           session, event.name);
  }
  if (event.name == "start")
    db.run("UPDATE turns SET start_event = ? WHERE turn_id = ?", event.id, event.turn_id);
  if (event.name != "start" && event.name != "done") return;
  if (event.name == "done")
    db.run("UPDATE turns SET done_event = ?, sealed = NULL WHERE turn_id = ?", event.id, event.turn_id);
  db.run("UPDATE sessions SET updated_ms = ? WHERE key = ?", now_ms(), session);
}

// What is sealed is bound to its place, so that it cannot be passed off as something else.
std::string secrets_label(const SessionRecord& session) {
  return "secrets " + session.session_id;
}

std::string profile_label(const SessionRecord& session) {
  return to_text(
      {"profile", session.owner.key_id, session.owner.subject, member(session.settings, "profile")});
}

void put_secrets(Connection& db, const Sealer& sealer, const SessionRecord& session, const Json& secrets) {
  const std::string sealed = sealer.seal(to_text(secrets), secrets_label(session));
  db.run("INSERT OR REPLACE INTO session_secrets VALUES (?, ?)", session.key, Blob{sealed});
}

void join_profile(Connection& db, const SessionRecord& session, const std::string& name) {
  const CallerId& owner = session.owner;
  db.run("INSERT OR IGNORE INTO profiles VALUES (NULL, ?, ?, ?, ?, ?, NULL)", owner.key_id, owner.subject,
         name, session.created_ms, session.created_ms);
  db.run(
      "UPDATE sessions SET profile = (SELECT key FROM profiles WHERE key_id = ? AND subject = ? AND name = "
      "?) "
      "WHERE key = ?",
      owner.key_id, owner.subject, name, session.key);
}

std::optional<SessionRecord> first_seen_by(const CallerId& caller, std::vector<SessionRecord> found) {
  if (found.empty() || !caller.sees(found.front().owner)) return std::nullopt;
  return std::move(found.front());
}

}  // namespace

Task<SessionRecord> SessionStore::create(NewSession fields) {
  const std::int64_t now = now_ms();
  SessionRecord session{0, new_id("ses"), fields.owner, fields.settings, now, now};
  const Database::Job job = [&](Connection& db) {
    db.run(
        "INSERT INTO sessions (session_id, key_id, subject, settings, created_ms, updated_ms) "
        "VALUES (?, ?, ?, ?, ?, ?)",
        session.session_id, session.owner.key_id, session.owner.subject, to_text(session.settings), now, now);
    session.key = db.last_inserted_key();
    if (!fields.secrets.is_null()) put_secrets(db, sealer_, session, fields.secrets);
    if (!fields.profile.empty()) join_profile(db, session, fields.profile);
  };
  co_await database_.write(job);
  co_return session;
}

Task<std::optional<SessionRecord>> SessionStore::find(CallerId caller, std::string session_id) {
  std::vector<SessionRecord> found;
  const Database::Job job = [&](Connection& db) {
    found = sessions_in(db.query(SELECT_SESSIONS "WHERE session_id = ?", session_id));
  };
  co_await database_.read(job);
  co_return first_seen_by(caller, std::move(found));
}

Task<std::optional<SessionRecord>> SessionStore::find_by_approval(CallerId caller, std::string approval_id) {
  std::vector<SessionRecord> found;
  const Database::Job job = [&](Connection& db) {
    found = sessions_in(db.query(
        SELECT_SESSIONS "WHERE key = (SELECT session FROM approvals WHERE approval_id = ?)", approval_id));
  };
  co_await database_.read(job);
  co_return first_seen_by(caller, std::move(found));
}

Task<std::vector<SessionRecord>> SessionStore::list(CallerId caller, SessionKey before, int limit) {
  std::vector<SessionRecord> found;
  const Database::Job job = [&](Connection& db) {
    const char* of_key = SELECT_SESSIONS "WHERE key_id = ?1 AND key < ?3 ORDER BY key DESC LIMIT ?4";
    const char* of_subject =
        SELECT_SESSIONS "WHERE key_id = ?1 AND subject = ?2 AND key < ?3 ORDER BY key DESC LIMIT ?4";
    found = sessions_in(
        db.query(caller.subject.empty() ? of_key : of_subject, caller.key_id, caller.subject, before, limit));
  };
  co_await database_.read(job);
  co_return found;
}

Task<> SessionStore::erase(SessionKey session) {
  const Database::Job erase_rows = [&](Connection& db) {
    db.run("DELETE FROM sessions WHERE key = ?", session);
  };
  co_await database_.write(erase_rows);
}

void SessionStore::erase_later(SessionKey session) {
  database_.write_later([session](Connection& db) { db.run("DELETE FROM sessions WHERE key = ?", session); });
}

Task<std::vector<IdleSession>> SessionStore::idle_since(std::int64_t unix_ms, int limit) {
  std::vector<IdleSession> found;
  const Database::Job job = [&](Connection& db) {
    auto sessions = sessions_in(
        db.query(SELECT_SESSIONS
                 "WHERE updated_ms < ? AND key NOT IN (SELECT session FROM turns WHERE done_event IS "
                 "NULL) ORDER BY updated_ms LIMIT ?",
                 unix_ms, limit));
    for (const SessionRecord& session : sessions) found.push_back({session, last_event_of(db, session.key)});
  };
  co_await database_.read(job);
  co_return found;
}

Task<> SessionStore::commit(const SessionRecord& session, const Changes& changes) {
  const Database::Job job = [&](Connection& db) {
    for (const NewTurn& turn : changes.turns) {
      const Idempotency idempotency = turn.idempotency.value_or(Idempotency());
      const std::string sealed = sealer_.seal(to_text(turn.whole), turn.turn_id);
      db.run(
          "INSERT INTO turns (turn_id, session, created_ms, request, idempotency_key, request_hash, subject, "
          "sealed) VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?)",
          turn.turn_id, session.key, now_ms(), to_text(turn.request), idempotency.key,
          idempotency.request_hash, turn.subject, Blob{sealed});
    }
    for (const Event& event : changes.events) add_event(db, session.key, event);
    for (const JournalRow& row : changes.journal) {
      db.run("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)", session.key, row.turn_id, row.kind,
             row.call_id, row.entry);
    }
    for (const auto& [turn_id, progress] : changes.progress) {
      db.run("UPDATE turns SET progress = ? WHERE turn_id = ?", to_text(progress), turn_id);
    }
    for (const auto& [turn_id, standing] : changes.standing)
      db.run("UPDATE turns SET standing = ? WHERE turn_id = ?", to_text(standing), turn_id);
    if (changes.settings)
      db.run("UPDATE sessions SET settings = ? WHERE key = ?", to_text(*changes.settings), session.key);
    if (changes.secrets) put_secrets(db, sealer_, session, *changes.secrets);
    if (changes.profile_state) {
      const std::string sealed = sealer_.seal(*changes.profile_state, profile_label(session));
      db.run(
          "UPDATE profiles SET sealed = ?, updated_ms = ? WHERE key = (SELECT profile FROM sessions WHERE "
          "key = ?)",
          Blob{sealed}, now_ms(), session.key);
    }
    for (const auto& [call_id, jpeg] : changes.screenshots) {
      const std::string sealed = sealer_.seal(jpeg, session.session_id + " " + call_id);
      db.run("INSERT INTO screenshots VALUES (?, ?, ?)", session.key, call_id, Blob{sealed});
    }
    if (changes.browser_state) {
      const std::string sealed = sealer_.seal(*changes.browser_state, session.session_id);
      db.run("INSERT OR REPLACE INTO browser_states VALUES (?, ?)", session.key, Blob{sealed});
    }
  };
  co_await database_.write(job);
}

Task<std::optional<SessionHead>> SessionStore::load_head(SessionKey session) {
  std::optional<SessionHead> head;
  const Database::Job job = [&](Connection& db) {
    auto found = sessions_in(db.query(SELECT_SESSIONS "WHERE key = ?", session));
    if (found.empty()) return;
    head = {std::move(found.front()), last_event_of(db, session), unfinished_turns_of(db, sealer_, session)};
    Rows secrets = db.query("SELECT sealed FROM session_secrets WHERE session = ?", session);
    if (secrets.next())
      head->secrets =
          Json::parse(sealer_.open(secrets.text(0), secrets_label(head->record)).value_or("null"));
  };
  co_await database_.read(job);
  co_return head;
}

Task<SessionMemory> SessionStore::load_memory(const SessionRecord& session) {
  SessionMemory memory;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query("SELECT turn_id, kind, call_id, entry FROM journal WHERE session = ? ORDER BY key",
                         session.key);
    while (rows.next()) memory.journal.push_back({rows.text(0), rows.text(1), rows.text(2), rows.text(3)});
    Rows state = db.query(
        "SELECT sealed, 1 AS own FROM browser_states WHERE session = ?1 UNION ALL SELECT sealed, 0 FROM "
        "profiles "
        "WHERE sealed IS NOT NULL AND key = (SELECT profile FROM sessions WHERE key = ?1) ORDER BY own DESC",
        session.key);
    if (!state.next()) return;
    const std::string label = state.integer(1) != 0 ? session.session_id : profile_label(session);
    memory.browser_state = sealer_.open(state.text(0), label).value_or("");
    memory.browser_state_is_lost = memory.browser_state.empty();
  };
  co_await database_.read(job);
  co_return memory;
}

Task<std::vector<SessionRecord>> SessionStore::sessions_with_unfinished_turns() {
  std::vector<SessionRecord> found;
  const Database::Job job = [&](Connection& db) {
    found = sessions_in(
        db.query(SELECT_SESSIONS "WHERE key IN (SELECT session FROM turns WHERE done_event IS NULL)"));
  };
  co_await database_.read(job);
  co_return found;
}

Task<std::optional<std::vector<Event>>> SessionStore::read_events(SessionKey session, std::int64_t after_id) {
  std::vector<Event> events;
  bool exists = true;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(
        "SELECT id, turn_id, name, data FROM events WHERE session = ? AND id > ? ORDER BY id LIMIT 256",
        session, after_id);
    for (std::size_t bytes = 0; bytes < kEventPageBytes && rows.next(); bytes += events.back().data.size()) {
      events.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.text(3)});
    }
    if (events.empty()) exists = db.query("SELECT 1 FROM sessions WHERE key = ?", session).next();
  };
  co_await database_.read(job);
  if (!exists) co_return std::nullopt;
  co_return events;
}

Task<std::int64_t> SessionStore::last_event_id(SessionKey session) {
  std::int64_t id = 0;
  const Database::Job job = [&](Connection& db) { id = last_event_of(db, session); };
  co_await database_.read(job);
  co_return id;
}

Task<std::optional<TurnRecord>> SessionStore::find_turn(SessionKey session, std::string turn_id) {
  std::optional<TurnRecord> turn;
  const Database::Job job = [&](Connection& db) {
    turn = turn_in(db.query(SELECT_TURNS "WHERE t.turn_id = ? AND t.session = ?", turn_id, session));
  };
  co_await database_.read(job);
  co_return turn;
}

Task<std::optional<TurnRecord>> SessionStore::find_idempotent_turn(CallerId caller, std::string key) {
  std::optional<TurnRecord> turn;
  const Database::Job job = [&](Connection& db) {
    turn = turn_in(db.query(
        SELECT_TURNS "WHERE t.idempotency_key = ? AND s.key_id = ? AND t.subject = ? AND t.created_ms > ?",
        key, caller.key_id, caller.subject, now_ms() - kIdempotencyMs));
  };
  co_await database_.read(job);
  co_return turn;
}

Task<Json> SessionStore::last_tool_result(SessionKey session, std::string turn_id) {
  Json result;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(
        "SELECT entry FROM journal WHERE session = ? AND turn_id = ? AND kind = 'result' ORDER BY key DESC "
        "LIMIT 1",
        session, turn_id);
    if (rows.next()) result = member(Json::parse(rows.text(0)), "result");
  };
  co_await database_.read(job);
  co_return result;
}

Task<std::optional<std::string>> SessionStore::find_screenshot(SessionRecord session, std::string call_id) {
  std::optional<std::string> jpeg;
  const Database::Job job = [&](Connection& db) {
    Rows kept =
        db.query("SELECT sealed FROM screenshots WHERE session = ? AND call_id = ?", session.key, call_id);
    if (kept.next()) jpeg = sealer_.open(kept.text(0), session.session_id + " " + call_id);
    if (jpeg) return;
    Rows taken = db.query(
        "SELECT block.value ->> 'data' FROM journal, json_each(entry, '$.result.content') block WHERE "
        "session = ? "
        "AND call_id = ? AND kind = 'result' AND block.type = 'object' AND block.value ->> 'type' = 'image'",
        session.key, call_id);
    if (taken.next()) jpeg = from_base64(taken.text(0));
  };
  co_await database_.read(job);
  co_return jpeg;
}

Task<SessionSummary> SessionStore::summarize(SessionKey session) {
  SessionSummary summary;
  const Database::Job job = [&](Connection& db) {
    Rows all = db.query(
        "SELECT count(*), total(progress ->> '$.usage.cost_usd') FROM turns WHERE session = ?", session);
    if (all.next()) summary = {all.integer(0), all.real(1)};
    Rows last = db.query(
        "SELECT coalesce(nullif(request ->> 'intent', ''), request ->> 'tool'), data ->> 'status', "
        "coalesce(data -> 'error', 'null') FROM turns t LEFT JOIN events e ON e.session = t.session AND id = "
        "done_event WHERE t.session = ? ORDER BY key DESC LIMIT 1",
        session);
    if (!last.next()) return;
    summary.last_intent = clip(last.text(0), 300);
    summary.last_status = last.text(1);
    summary.last_error = Json::parse(last.text(2));
  };
  co_await database_.read(job);
  co_return summary;
}

}  // namespace glovebox::gateway

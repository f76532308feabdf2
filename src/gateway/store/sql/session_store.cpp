#include "browser_states.hpp"
#include "erasure.hpp"
#include "event_log.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/journal.hpp"
#include "journal_rows.hpp"
#include "stores.hpp"

#define SELECT_TURNS                                                       \
  "SELECT s.key, s.session_id, t.turn_id, t.request_hash, t.start_event, " \
  "(SELECT data FROM events WHERE session = s.key AND id = t.done_event) " \
  "FROM turns t CROSS JOIN sessions s WHERE s.key = t.session "

namespace glovebox::gateway {
namespace {

std::optional<TurnRecord> turn_in(Connection& db, Rows rows) {
  if (!rows.next()) return std::nullopt;
  TurnRecord turn{rows.integer(0), rows.text(1), rows.text(2), rows.text(3), !rows.is_null(4)};
  turn.events_after = turn.started ? rows.integer(4) - 1 : last_event_of(db, turn.session);
  if (!rows.is_null(5)) turn.done = rows.text(5);
  return turn;
}

std::vector<UnfinishedTurn> unfinished_turns_of(Connection& db, const Seals& seals, SessionKey session) {
  std::vector<UnfinishedTurn> turns;
  Rows rows = db.query(
      "SELECT turn_id, request, progress, start_event IS NOT NULL, standing, sealed FROM turns "
      "WHERE session = ? AND done_event IS NULL ORDER BY start_event IS NULL, key",
      session);
  while (rows.next()) {
    turns.push_back({rows.text(0), parse_own_json(rows.text(1)), parse_own_json(rows.text(2)),
                     rows.integer(3) != 0, parse_own_json(rows.text(4)),
                     seals.open_request(rows.text(0), rows.text(5))});
  }
  if (turns.empty()) return turns;
  // One turn runs at a time, and nothing is journalled between a call and its result.
  Rows last = db.query(
      "SELECT turn_id, kind, call_id FROM journal WHERE session = ? ORDER BY key DESC LIMIT 1", session);
  if (last.next() && last.text(0) == turns.front().turn_id) {
    turns.front().in_journal = true;
    if (last.text(1) == journal::Call::kName) turns.front().open_call_id = last.text(2);
    Rows approval = db.query("SELECT approval_id FROM approvals WHERE session = ? AND resolved = 0", session);
    if (approval.next()) turns.front().open_approval_id = approval.text(0);
  }
  return turns;
}

// A new turn's two texts. They may be large, so they are made before the writer's time is taken.
struct WrittenTurn {
  const NewTurn* turn = nullptr;
  std::string request;
  std::string sealed;
};

Task<std::vector<WrittenTurn>> write_out(const Seals& seals, const std::vector<NewTurn>& turns) {
  std::vector<WrittenTurn> written;
  for (const NewTurn& turn : turns) {
    const std::function<void()> write = [&] {
      written.push_back({&turn, to_text(turn.request), seals.seal_request(turn)});
    };
    co_await run_by_size(
        string_member(turn.request, "intent").size() + string_member(turn.request, "context").size(), write);
  }
  co_return written;
}

void add_turn(Connection& db, const SessionRecord& session, const WrittenTurn& written) {
  const NewTurn& turn = *written.turn;
  const Idempotency idempotency = turn.idempotency.value_or(Idempotency());
  if (turn.idempotency) {
    db.run(among_replicas("SELECT require_unused_idempotency_key(?, ?, ?, ?)"), session.owner.key_id,
           turn.subject, idempotency.key, now_ms() - SessionStore::kIdempotencyMs);
  }
  db.run(
      "INSERT INTO turns (turn_id, session, created_ms, request, idempotency_key, request_hash, subject, "
      "sealed) VALUES (?, ?, ?, ?, nullif(?, ''), nullif(?, ''), ?, ?)",
      turn.turn_id, session.key, now_ms(), written.request, idempotency.key, idempotency.request_hash,
      turn.subject, Blob{written.sealed});
}

void put_secrets(Connection& db, const Seals& seals, const SessionRecord& session, const Json& secrets) {
  db.run(
      "INSERT INTO session_secrets VALUES (?, ?) ON CONFLICT (session) DO UPDATE SET sealed = "
      "excluded.sealed",
      session.key, Blob{seals.seal_secrets(session, secrets)});
}

void join_profile(Connection& db, const SessionRecord& session, const std::string& name) {
  const CallerId& owner = session.owner;
  db.run(
      "INSERT INTO profiles (key_id, subject, name, created_ms, updated_ms) VALUES (?, ?, ?, ?, ?) ON "
      "CONFLICT DO NOTHING",
      owner.key_id, owner.subject, name, session.created_ms, session.created_ms);
  db.run(
      "UPDATE sessions SET profile = "
      "(SELECT key FROM profiles WHERE key_id = ? AND subject = ? AND name = ?) WHERE key = ?",
      owner.key_id, owner.subject, name, session.key);
}

// Of what is only added, and never replaced.
std::int64_t bytes_of_entries(const Changes& changes) {
  std::int64_t bytes = 0;
  for (const JournalRow& row : changes.journal) bytes += std::ssize(row.entry);
  for (const auto& screenshot : changes.screenshots) bytes += std::ssize(screenshot.second);
  return bytes;
}

class SqlSessionStore final : public SessionStore {
 public:
  SqlSessionStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  Task<SessionRecord> create(NewSession fields) override {
    const std::int64_t now = now_ms();
    return database_.write([this, now, fields = std::move(fields),
                            self = database_.replica_id](Connection& db) {
      SessionRecord session{0, new_id("ses"), fields.owner, fields.settings, now, now};
      session.key = db.number(
          "INSERT INTO sessions (session_id, key_id, subject, settings, created_ms, updated_ms) "
          "VALUES (?, ?, ?, ?, ?, ?) RETURNING key",
          session.session_id, session.owner.key_id, session.owner.subject, to_text(session.settings), now,
          now);
      if (fields.is_claimed) {
        session.lease = {self, 1, true};
        db.run(among_replicas("UPDATE sessions SET replica = ?, epoch = 1 WHERE key = ?"), self, session.key);
      }
      if (!fields.secrets.is_null()) put_secrets(db, seals_, session, fields.secrets);
      if (!fields.profile.empty()) join_profile(db, session, fields.profile);
      return session;
    });
  }

  Task<std::optional<SessionRecord>> find(CallerId caller, std::string session_id) override {
    return database_.read([=](Connection& db) {
      return first_seen_by(caller,
                           sessions_in(db.query(SELECT_SESSIONS("WHERE session_id = ?"), session_id)));
    });
  }

  Task<std::optional<SessionRecord>> find_by_approval(CallerId caller, std::string approval_id) override {
    return database_.read([=](Connection& db) {
      const Sql sql = SELECT_SESSIONS("WHERE key = (SELECT session FROM approvals WHERE approval_id = ?)");
      return first_seen_by(caller, sessions_in(db.query(sql, approval_id)));
    });
  }

  Task<std::vector<SessionRecord>> list(CallerId caller, SessionKey before, int limit) override {
    return database_.read([=](Connection& db) {
      const Sql of_key = SELECT_SESSIONS("WHERE key_id = ?1 AND key < ?3 ORDER BY key DESC LIMIT ?4");
      const Sql of_subject =
          SELECT_SESSIONS("WHERE key_id = ?1 AND subject = ?2 AND key < ?3 ORDER BY key DESC LIMIT ?4");
      return sessions_in(db.query(caller.subject.empty() ? of_key : of_subject, caller.key_id, caller.subject,
                                  before, limit));
    });
  }

  Task<std::optional<SessionRecord>> find_any(std::string session_id) override {
    return database_.read([=](Connection& db) {
      const auto found =
          sessions_in(db.query(SELECT_SESSIONS("WHERE session_id = ? AND key_id != 'erased'"), session_id));
      return found.empty() ? std::nullopt : std::optional(found.front());
    });
  }

  Task<std::vector<SessionRecord>> list_all(std::string key_id, SessionKey before, int limit) override {
    return database_.read([=](Connection& db) {
      return sessions_in(db.query(
          SELECT_SESSIONS(
              "WHERE key < ? AND key_id != 'erased' AND ? IN ('', key_id) ORDER BY key DESC LIMIT ?"),
          before, key_id, limit));
    });
  }

  Task<std::vector<IdleSession>> idle_since(std::int64_t unix_ms, int limit) override {
    return database_.read([=](Connection& db) {
      const auto sessions = sessions_in(db.query(
          SELECT_SESSIONS(
              "WHERE updated_ms < ? AND key NOT IN (SELECT session FROM turns WHERE done_event IS NULL) "
              "AND NOT EXISTS (SELECT 1 FROM runs WHERE session = sessions.key AND session != 0 AND ended_ms "
              "= 0) "
              "ORDER BY updated_ms LIMIT ?"),
          unix_ms, limit));
      std::vector<IdleSession> found;
      found.reserve(sessions.size());
      for (const SessionRecord& session : sessions)
        found.push_back({session, last_event_of(db, session.key)});
      return found;
    });
  }

  Task<> erase(SessionKey session) override {
    const Database::Job mark = [session](Connection& db) { mark_erased(db, session); };
    co_await database_.write(mark);
    co_await erase_marked(database_, session);
  }

  void erase_later(SessionKey session) override {
    database_.write_later([session](Connection& db) {
      if (db.number("SELECT count(*) FROM turns WHERE session = ?", session) != 0) return;
      mark_erased(db, session);
      db.run("DELETE FROM sessions WHERE key = ?", session);
    });
  }

  Task<> purge_erased() override {
    co_await erase_all_marked(database_);
    co_await database_.checkpoint();
    co_await database_.empty_log();
  }

  Task<std::int64_t> stored_bytes(CallerId caller) override {
    return database_.read([caller = std::move(caller)](Connection& db) {
      Rows rows = db.query(
          caller.subject.empty()
              ? "SELECT CAST(sum(bytes) AS BIGINT) FROM stored_bytes WHERE key_id = ?1 AND subject >= ?2"
              : "SELECT CAST(sum(bytes) AS BIGINT) FROM stored_bytes WHERE key_id = ?1 AND subject = ?2",
          caller.key_id, caller.subject);
      return (rows.next() ? rows.integer(0) : 0) +
             db.number(
                 "SELECT CAST(sum(bytes) AS BIGINT) FROM batches WHERE key_id = ? AND ? IN ('', subject)",
                 caller.key_id, caller.subject);
    });
  }

  Task<> require_writable() override { return database_.require_writable(); }

  Task<> commit(const SessionRecord& session, const Changes& changes) override {
    std::vector<WrittenTurn> turns;
    if (!changes.turns.empty()) turns = co_await write_out(seals_, changes.turns);
    const Database::Job job = [&](Connection& db) {
      db.run(among_replicas("SELECT begin_commit(?, ?, ?, ?)"), session.key, session.lease.replica_id,
             session.lease.epoch, changes.number);
      std::int64_t bytes = bytes_of_entries(changes);
      for (const WrittenTurn& turn : turns) {
        add_turn(db, session, turn);
        bytes += std::ssize(turn.request);
      }
      bytes += events_.add(db, session.key, changes.events);
      if (bytes > 0)
        db.run("UPDATE sessions SET history_bytes = history_bytes + ? WHERE key = ?", bytes, session.key);
      for (const JournalRow& row : changes.journal) add_journal_row(db, session.key, row);
      for (const auto& [turn_id, progress] : changes.progress)
        db.run("UPDATE turns SET progress = ? WHERE turn_id = ?", to_text(progress), turn_id);
      for (const auto& [turn_id, checkpoint] : changes.checkpoints)
        db.run("UPDATE turns SET standing = ? WHERE turn_id = ?", to_text(checkpoint), turn_id);
      if (changes.settings)
        db.run("UPDATE sessions SET settings = ? WHERE key = ?", to_text(*changes.settings), session.key);
      if (changes.secrets) put_secrets(db, seals_, session, *changes.secrets);
      for (const auto& [call_id, jpeg] : changes.screenshots) {
        db.run("INSERT INTO screenshots VALUES (?, ?, ?)", session.key, call_id,
               Blob{seals_.seal_screenshot(session, call_id, jpeg)});
      }
      put_browser_state(db, seals_, session, changes);
      add_deliveries(db, seals_, changes.deliveries);
    };
    try {
      co_await database_.write(job);
    } catch (const SqlFailure& refusal) {
      if (refusal.code() != already_committed().code()) throw;
    }
  }

  Task<std::optional<SessionHead>> load_head(SessionKey session) override {
    return database_.read([this, session](Connection& db) -> std::optional<SessionHead> {
      auto found = sessions_in(db.query(SELECT_SESSIONS("WHERE key = ? AND key_id != 'erased'"), session));
      if (found.empty()) return std::nullopt;
      SessionHead head{std::move(found.front()), last_event_of(db, session),
                       unfinished_turns_of(db, seals_, session)};
      Rows secrets = db.query("SELECT sealed FROM session_secrets WHERE session = ?", session);
      if (secrets.next()) head.secrets = seals_.open_secrets(head.record, secrets.text(0));
      head.journal_bytes = db.journal_bytes(session);
      return head;
    });
  }

  Task<SessionMemory> load_memory(const SessionRecord& session) override {
    SessionMemory memory;
    bool must_adopt = false;
    const Database::Job read = [&](Connection& db) {
      memory.journal = journal_for_agent(db, session.key);
      must_adopt = starts_from_profile_parts(db, session.key);
      if (!must_adopt) read_browser_state(db, seals_, session, memory);
    };
    const Database::Job adopt = [&](Connection& db) {
      adopt_profile_parts(db, session.key);
      read_browser_state(db, seals_, session, memory);
    };
    co_await database_.read(read);
    if (must_adopt) co_await database_.write(adopt);
    co_return memory;
  }

  Task<> put_state_part(SessionRecord session, std::int64_t number, std::string bytes) override {
    return database_.write(
        [this, number, session = std::move(session), bytes = std::move(bytes)](Connection& db) {
          db.run(among_replicas("SELECT require_lease(?, ?, ?)"), session.key, session.lease.replica_id,
                 session.lease.epoch);
          put_part(db, seals_, session, number, bytes);
        });
  }

  Task<std::optional<std::string>> find_state_part(SessionRecord session, std::int64_t number) override {
    return database_.read([=, this](Connection& db) { return find_part(db, seals_, session, number); });
  }

  Task<std::vector<SessionRecord>> sessions_with_unfinished_turns() override {
    return database_.read([](Connection& db) {
      return sessions_in(
          db.query(SELECT_SESSIONS("WHERE key IN (SELECT session FROM turns WHERE done_event IS NULL)")));
    });
  }

  Task<std::optional<std::vector<StoredEvent>>> read_events(SessionKey session,
                                                            std::int64_t after_id) override {
    return database_.read([=](Connection& db) -> std::optional<std::vector<StoredEvent>> {
      if (!has_session(db, session)) return std::nullopt;
      return page_of_events(db, session, after_id);
    });
  }

  Task<std::int64_t> last_event_id(SessionKey session) override {
    return database_.read([session](Connection& db) { return last_event_of(db, session); });
  }

  Task<std::optional<TurnRecord>> find_turn(SessionKey session, std::string turn_id) override {
    return database_.read([=](Connection& db) {
      return turn_in(db, db.query(SELECT_TURNS "AND t.turn_id = ? AND t.session = ?", turn_id, session));
    });
  }

  Task<std::optional<TurnRecord>> find_idempotent_turn(CallerId caller, std::string key) override {
    return database_.read([=](Connection& db) {
      return turn_in(
          db, db.query(SELECT_TURNS
                       "AND t.idempotency_key = ? AND s.key_id = ? AND t.subject = ? AND t.created_ms > ?",
                       key, caller.key_id, caller.subject, now_ms() - kIdempotencyMs));
    });
  }

  Task<Json> last_tool_result(SessionKey session, std::string turn_id) override {
    return database_.read([=](Connection& db) -> Json {
      Rows rows = db.query(
          "SELECT entry FROM journal WHERE session = ? AND turn_id = ? AND kind = 'result' "
          "ORDER BY key DESC LIMIT 1",
          session, turn_id);
      if (!rows.next()) return nullptr;
      return member(parse_own_json(rows.text(0)), "result");
    });
  }

  Task<std::optional<std::string>> find_screenshot(SessionRecord session, std::string call_id,
                                                   std::int64_t index) override {
    return database_.read([=, this](Connection& db) {
      std::optional<std::string> jpeg;
      Rows kept =
          db.query("SELECT sealed FROM screenshots WHERE session = ? AND call_id = ?", session.key, call_id);
      if (index == 0 && kept.next()) jpeg = seals_.open_screenshot(session, call_id, kept.text(0));
      if (jpeg) return jpeg;
      Rows taken = db.query("SELECT entry FROM journal WHERE session = ? AND call_id = ? AND kind = 'result'",
                            session.key, call_id);
      const Json entry = taken.next() ? parse_own_json(taken.text(0)) : Json();
      std::int64_t to_skip = index;
      for (const Json& block : member(member(entry, "result"), "content")) {
        if (member(block, "type") == "image" && to_skip-- == 0)
          jpeg = from_base64(string_member(block, "data"));
      }
      return jpeg;
    });
  }

  Task<std::vector<Json>> completed_requests(SessionKey session, int limit) override {
    return database_.read([=](Connection& db) {
      Rows rows = db.query(
          "SELECT request, data FROM turns t JOIN events e ON e.session = t.session AND id = done_event "
          "WHERE t.session = ? ORDER BY key",
          session);
      std::vector<Json> requests;
      while (std::ssize(requests) < limit && rows.next()) {
        Json request = parse_own_json(rows.text(0));
        if (!string_member(request, "intent").empty() &&
            member(parse_own_json(rows.text(1)), "status") == "completed")
          requests.push_back(std::move(request));
      }
      return requests;
    });
  }

  Task<SessionSummary> summarize(SessionKey session) override {
    return database_.read([session](Connection& db) {
      SessionSummary summary;
      Rows all =
          db.query({"SELECT count(*), total(progress ->> '$.usage.cost_usd') FROM turns WHERE session = ?",
                    "SELECT count(*), sum(CAST(CAST(progress AS json) #>> '{usage,cost_usd}' AS float8)) "
                    "FROM turns WHERE session = ?"},
                   session);
      if (all.next()) summary = {all.integer(0), all.real(1)};
      Rows last = db.query(
          "SELECT request, coalesce(data, 'null') "
          "FROM turns t LEFT JOIN events e ON e.session = t.session AND id = done_event "
          "WHERE t.session = ? ORDER BY key DESC LIMIT 1",
          session);
      if (!last.next()) return summary;
      const Json request = parse_own_json(last.text(0));
      const Json done = parse_own_json(last.text(1));
      const std::string intent = string_member(request, "intent");
      summary.last_intent =
          clip(intent.empty() ? string_member(request, "tool") : intent, kSummaryIntentBytes);
      summary.last_status = string_member(done, "status");
      summary.last_error = member(done, "error");
      return summary;
    });
  }

 private:
  Database& database_;
  const Seals& seals_;
  EventWriter events_;
};

}  // namespace

std::vector<SessionRecord> sessions_in(Rows rows) {
  std::vector<SessionRecord> sessions;
  while (rows.next()) {
    sessions.push_back({rows.integer(0),
                        rows.text(1),
                        {rows.text(2), rows.text(3)},
                        parse_own_json(rows.text(4)),
                        rows.integer(5),
                        rows.integer(6),
                        {rows.text(7), rows.integer(8)}});
  }
  return sessions;
}

bool has_session(Connection& db, SessionKey session) {
  return db.query("SELECT 1 FROM sessions WHERE key = ? AND key_id != 'erased'", session).next();
}

void touch_session(Connection& db, SessionKey session) {
  db.run("UPDATE sessions SET updated_ms = ? WHERE key = ?", now_ms(), session);
}

std::unique_ptr<SessionStore> make_sql_session_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlSessionStore>(database, seals);
}

}  // namespace glovebox::gateway

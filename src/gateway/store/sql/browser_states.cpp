#include "browser_states.hpp"

#include "glovebox/base/time.hpp"
#include "glovebox/protocol/browser_state.hpp"

#define PROFILE_OF_SESSION "(SELECT profile FROM sessions WHERE key = ?1)"
// The statement, for the numbers in the JSON list ?2.
#define WITH_KEPT_PARTS(statement)                                                           \
  Sql("WITH kept AS (SELECT value FROM json_each(?2)) " statement,                           \
      "WITH kept AS (SELECT CAST(value AS BIGINT) FROM json_array_elements_text(CAST(?2 AS " \
      "json))) " statement)
#define KEPT_PARTS "FROM session_parts WHERE session = ?1 AND number IN (SELECT * FROM kept)"

namespace glovebox::gateway {
namespace {

void put_profile_state(Connection& db, const Seals& seals, const SessionRecord& session,
                       const std::string& state, const std::string& kept_parts) {
  db.run("UPDATE profiles SET sealed = ?2, updated_ms = ?3 WHERE key = " PROFILE_OF_SESSION, session.key,
         Blob{seals.seal_browser_state(session, Seals::StateOf::kProfile, state)}, now_ms());
  db.run(WITH_KEPT_PARTS("DELETE FROM profile_parts WHERE profile = " PROFILE_OF_SESSION
                         " AND part NOT IN (SELECT part " KEPT_PARTS ")"),
         session.key, kept_parts);
  db.run(WITH_KEPT_PARTS("INSERT INTO profile_parts SELECT " PROFILE_OF_SESSION
                         ", part, number, size " KEPT_PARTS " AND " PROFILE_OF_SESSION
                         " IS NOT NULL ON CONFLICT DO NOTHING"),
         session.key, kept_parts);
}

}  // namespace

void put_browser_state(Connection& db, const Seals& seals, const SessionRecord& session,
                       const Changes& changes) {
  for (const auto& [section, text] : changes.page_state) {
    db.run(
        "INSERT INTO page_states VALUES (?, ?, ?) ON CONFLICT (session, section) DO UPDATE SET sealed = "
        "excluded.sealed",
        session.key, section, Blob{seals.seal_page_state(session, section, text)});
  }
  const std::string kept_parts = to_text(changes.state_parts.kept);
  if (changes.profile_state) put_profile_state(db, seals, session, *changes.profile_state, kept_parts);
  if (!changes.browser_state) return;
  db.run(
      "INSERT INTO browser_states VALUES (?, ?) ON CONFLICT (session) DO UPDATE SET sealed = excluded.sealed",
      session.key, Blob{seals.seal_browser_state(session, Seals::StateOf::kSession, *changes.browser_state)});
  if (changes.state_parts.next == 0) return;
  db.run(WITH_KEPT_PARTS("DELETE FROM session_parts WHERE session = ?1 AND number < ?3 "
                         "AND number NOT IN (SELECT * FROM kept)"),
         session.key, kept_parts, changes.state_parts.next);
}

void read_browser_state(Connection& db, const Seals& seals, const SessionRecord& session,
                        SessionMemory& memory) {
  Rows pages = db.query("SELECT section, sealed FROM page_states WHERE session = ?", session.key);
  while (pages.next()) {
    if (auto text = seals.open_page_state(session, pages.text(0), pages.text(1)))
      memory.page_state[pages.text(0)] = std::move(*text);
  }
  Rows state = db.query(
      "SELECT sealed, 1 AS own FROM browser_states WHERE session = ?1 UNION ALL "
      "SELECT sealed, 0 FROM profiles WHERE sealed IS NOT NULL AND key = " PROFILE_OF_SESSION
      " ORDER BY own DESC",
      session.key);
  if (!state.next()) return;
  const auto holder = state.integer(1) != 0 ? Seals::StateOf::kSession : Seals::StateOf::kProfile;
  memory.browser_state = seals.open_browser_state(session, holder, state.text(0));
  memory.browser_state_is_lost = memory.browser_state.empty();
}

bool starts_from_profile_parts(Connection& db, SessionKey session) {
  return db
      .query("SELECT 1 FROM profile_parts WHERE profile = " PROFILE_OF_SESSION
             " AND NOT EXISTS (SELECT 1 FROM browser_states WHERE session = ?1) LIMIT 1",
             session)
      .next();
}

void adopt_profile_parts(Connection& db, SessionKey session) {
  db.run(among_replicas("SELECT 1 FROM profiles WHERE key = " PROFILE_OF_SESSION " FOR SHARE"), session);
  if (!starts_from_profile_parts(db, session)) return;
  db.run("DELETE FROM session_parts WHERE session = ?", session);
  db.run(
      "INSERT INTO session_parts SELECT ?1, number, part, size FROM profile_parts "
      "WHERE profile = " PROFILE_OF_SESSION,
      session);
}

void put_part(Connection& db, const Seals& seals, const SessionRecord& session, std::int64_t number,
              std::string_view bytes) {
  db.run("DELETE FROM session_parts WHERE session = ? AND number = ?", session.key, number);
  const char* too_many =
      "SELECT count(*) >= ?2 OR coalesce(sum(size), 0) + ?3 > ?4 FROM session_parts WHERE session = ?1";
  if (Rows held = db.query(too_many, session.key, std::int64_t{browser_state::kMaxHeldParts},
                           std::ssize(bytes), std::int64_t{browser_state::kMaxHeldBytes});
      held.next() && held.integer(0) != 0) {
    throw Error(ErrorCode::kTooLarge, "The session holds too much of its browser's storage.");
  }
  const std::int64_t part = db.number("INSERT INTO state_parts (sealed) VALUES (?) RETURNING key",
                                      Blob{seals.seal_state_part(session, number, bytes)});
  db.run("INSERT INTO session_parts VALUES (?, ?, ?, ?)", session.key, number, part, std::ssize(bytes));
}

std::optional<std::string> find_part(Connection& db, const Seals& seals, const SessionRecord& session,
                                     std::int64_t number) {
  Rows part = db.query(
      "SELECT sealed FROM session_parts CROSS JOIN state_parts "
      "WHERE key = part AND session = ? AND number = ?",
      session.key, number);
  if (!part.next()) return std::nullopt;
  return seals.open_state_part(session, number, part.text(0));
}

}  // namespace glovebox::gateway

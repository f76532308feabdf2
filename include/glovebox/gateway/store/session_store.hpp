#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// Sessions, their turns, their event log and their journal.
class SessionStore {
 public:
  SessionStore(Database& database, Sealer sealer) : database_(database), sealer_(std::move(sealer)) {}

  Task<SessionRecord> create(NewSession fields);
  Task<std::optional<SessionRecord>> find(CallerId caller, std::string session_id);
  // Newest first, from below the key `before`.
  Task<std::vector<SessionRecord>> list(CallerId caller, SessionKey before, int limit);
  // The oldest that have had no turn and no new file since then.
  Task<std::vector<IdleSession>> idle_since(std::int64_t unix_ms, int limit);
  Task<> erase(SessionKey session);
  void erase_later(SessionKey session);
  Task<> require_writable() { return database_.require_writable(); }
  // After erasing, so that no byte of it is left.
  Task<> empty_log() { return database_.empty_log(); }

  Task<> commit(const SessionRecord& session, const Changes& changes);

  Task<std::optional<SessionHead>> load_head(SessionKey session);
  Task<SessionMemory> load_memory(const SessionRecord& session);
  Task<std::vector<SessionRecord>> sessions_with_unfinished_turns();

  // The next events, up to 256 of them or about 256 KiB. Nothing if the session is gone.
  Task<std::optional<std::vector<Event>>> read_events(SessionKey session, std::int64_t after_id);
  Task<std::int64_t> last_event_id(SessionKey session);

  Task<std::optional<TurnRecord>> find_turn(SessionKey session, std::string turn_id);
  // The caller's turn of the last day with this Idempotency-Key.
  Task<std::optional<TurnRecord>> find_idempotent_turn(CallerId caller, std::string key);
  // The caller's session that asked for this approval, answered or not.
  Task<std::optional<SessionRecord>> find_by_approval(CallerId caller, std::string approval_id);
  // The last tool result of a turn, in MCP's form, or null.
  Task<Json> last_tool_result(SessionKey session, std::string turn_id);
  // The JPEG that a call took, or that was taken after it.
  Task<std::optional<std::string>> find_screenshot(SessionRecord session, std::string call_id);
  Task<SessionSummary> summarize(SessionKey session);

  [[nodiscard]] const Sealer& sealer() const { return sealer_; }

 private:
  Database& database_;
  Sealer sealer_;
};

}  // namespace glovebox::gateway

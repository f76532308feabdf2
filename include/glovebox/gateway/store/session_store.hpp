#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/failure.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// Sessions, their turns, their event log and their journal. A method that takes a caller finds only what
// that caller sees. Arguments that are passed by reference must outlive the task.
class SessionStore {
 public:
  static constexpr int kEventPageSize = 256;
  static constexpr std::size_t kEventPageBytes = std::size_t{256} * 1024;
  static constexpr std::int64_t kIdempotencyMs = std::int64_t{24} * 3600 * 1000;
  static constexpr std::size_t kSummaryIntentBytes = 300;

  virtual ~SessionStore() = default;

  // Also makes the profile that it names, if the owner has none of that name.
  virtual Task<SessionRecord> create(NewSession fields) = 0;
  virtual Task<std::optional<SessionRecord>> find(CallerId caller, std::string session_id) = 0;
  virtual Task<std::vector<SessionRecord>> list(CallerId caller, SessionKey before, int limit) = 0;
  // These two are for an admin, and pass over whose it is. An empty key_id is any.
  virtual Task<std::optional<SessionRecord>> find_any(std::string session_id) = 0;
  virtual Task<std::vector<SessionRecord>> list_all(std::string key_id, SessionKey before, int limit) = 0;
  // Sessions with no unfinished turn or run, where no turn has started or ended and no file was put since
  // then. The longest idle come first.
  virtual Task<std::vector<IdleSession>> idle_since(std::int64_t unix_ms, int limit) = 0;
  // Erases all that belongs to the session, in every store. Its profile and its usage stay. However large it
  // is, other sessions' commits go on meanwhile.
  virtual Task<> erase(SessionKey session) = 0;
  // For one whose first turn was refused. It stays if that turn was committed after all.
  virtual void erase_later(SessionKey session) = 0;
  // Removes the last copies of all that any store has erased, or does so as soon as the database allows.
  // It also finishes an erasure that a crash cut short.
  virtual Task<> purge_erased() = 0;
  // About how much the sessions that the caller sees hold, with their files, and its batches.
  virtual Task<std::int64_t> stored_bytes(CallerId caller) = 0;
  // Throws the cause for as long as writes fail.
  virtual Task<> require_writable() = 0;

  // Keeps all the changes or none. It refuses an event id or a journalled call that the session already has.
  // The events "start" and "done" start and end their turn, and "approval" and "approval_resolved" open and
  // close an approval. Among replicas, it throws session_moved unless the record's lease still holds, and
  // conflict for an Idempotency-Key that is in use.
  virtual Task<> commit(const SessionRecord& session, const Changes& changes) = 0;

  // Nothing if the session is gone. Its cost grows with the count of journal entries, not their size.
  virtual Task<std::optional<SessionHead>> load_head(SessionKey session) = 0;
  // A session that starts from its profile's state holds that state's parts from then on.
  virtual Task<SessionMemory> load_memory(const SessionRecord& session) = 0;
  // A piece of the browser's storage, for a later commit to name. It replaces any of that number. Throws
  // too_large past the limits in protocol/browser_state.hpp.
  virtual Task<> put_state_part(SessionRecord session, std::int64_t number, std::string bytes) = 0;
  virtual Task<std::optional<std::string>> find_state_part(SessionRecord session, std::int64_t number) = 0;
  virtual Task<std::vector<SessionRecord>> sessions_with_unfinished_turns() = 0;

  // The next page of events in order of id. A page ends at kEventPageSize events, or with the event that
  // brings its data to kEventPageBytes. Nothing if the session is gone.
  virtual Task<std::optional<std::vector<StoredEvent>>> read_events(SessionKey session,
                                                                    std::int64_t after_id) = 0;
  virtual Task<std::int64_t> last_event_id(SessionKey session) = 0;

  virtual Task<std::optional<TurnRecord>> find_turn(SessionKey session, std::string turn_id) = 0;
  // The turn that this very caller sent with this Idempotency-Key within kIdempotencyMs.
  virtual Task<std::optional<TurnRecord>> find_idempotent_turn(CallerId caller, std::string key) = 0;
  // The session that asked for this approval, answered or not.
  virtual Task<std::optional<SessionRecord>> find_by_approval(CallerId caller, std::string approval_id) = 0;
  // The last tool result of a turn, in MCP's form, or null.
  virtual Task<Json> last_tool_result(SessionKey session, std::string turn_id) = 0;
  // The JPEG that was taken after a call, or else the one at `index` in the call's result.
  virtual Task<std::optional<std::string>> find_screenshot(SessionRecord session, std::string call_id,
                                                           std::int64_t index) = 0;
  // Of its first intents that completed, as NewTurn has them.
  virtual Task<std::vector<Json>> completed_requests(SessionKey session, int limit) = 0;
  virtual Task<SessionSummary> summarize(SessionKey session) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// A session's number in its database. It rises with each session, and is never used again.
using SessionKey = std::int64_t;

// Blobs, each by the SHA-256 of its bytes in hex.
using BlobNames = std::set<std::string>;

// A key, or one subject of a key.
struct CallerId {
  std::string key_id;
  std::string subject;

  // A subject sees only its own data. A key sees its own and that of all its subjects.
  [[nodiscard]] bool sees(const CallerId& owner) const {
    return key_id == owner.key_id && (subject.empty() || subject == owner.subject);
  }
  auto operator<=>(const CallerId&) const = default;
};

// What a session starts with. `profile` is empty if it has none.
struct NewSession {
  CallerId owner;
  Json settings;
  std::string profile;
  Json secrets;             // in clear; the store seals them
  bool is_claimed = false;  // by this replica, which saves its first turn a commit
};

// Which replica owns a session, if one does. The epoch rises each time that a replica takes it up or lets it
// go.
struct Lease {
  std::string replica_id;
  std::int64_t epoch = 0;
  bool is_unused = false;  // it came with the session, and so its first actor need not claim one
};

// A stored session. It holds no secret.
struct SessionRecord {
  SessionKey key = 0;
  std::string session_id;
  CallerId owner;
  Json settings;
  std::int64_t created_ms = 0;
  std::int64_t updated_ms = 0;
  Lease lease;
};

// An event as the log keeps it and as clients get it. Once committed, it never changes.
struct StoredEvent {
  std::int64_t id = 0;
  std::string turn_id;
  std::string name;
  std::string data;  // one line of JSON
};

// A caller's Idempotency-Key, with a digest that tells a repeat from another request under the same key.
struct Idempotency {
  std::string key;
  std::string request_hash;
};

inline Error reused_idempotency_key() {
  return {ErrorCode::kConflict,
          "This Idempotency-Key was used with another body. Send the same body, or a new key."};
}

// A turn as it is accepted.
struct NewTurn {
  std::string turn_id;
  Json request;  // without secrets
  std::optional<Idempotency> idempotency;
  std::string subject;  // of the sender, who need not be the owner of the session
  Json full_request;  // with its secrets, for resuming; the store seals it, and keeps it until the turn ends
};

// One entry of a session's history. `entry` is JSON, and the other fields index it.
struct JournalRow {
  std::string turn_id;
  std::string kind;
  std::string call_id;
  std::string entry;
  std::string gist;  // of a large entry, to be stored beside it
};

// The parts that a browser's state needs. Its session's other parts with a number below `next` are erased.
struct StateParts {
  std::vector<std::int64_t> kept;
  std::int64_t next = 0;
};

// A message for a webhook. The store seals its content.
struct NewDelivery {
  CallerId owner;
  Json content;
};

// What one commit adds to a session.
struct Changes {
  std::vector<NewTurn> turns;
  std::vector<StoredEvent> events;
  std::vector<JournalRow> journal;
  std::map<std::string, Json> progress;     // by turn: its usage and files so far
  std::map<std::string, Json> checkpoints;  // by turn: what it has used of its limits, for resuming
  std::optional<Json> settings;
  std::vector<NewDelivery> deliveries;  // never without the event that they tell of
  // These are in clear, and the store seals them.
  std::optional<Json> secrets;
  std::optional<std::string> browser_state;
  std::optional<std::string> profile_state;
  StateParts state_parts;                          // of those two
  std::map<std::string, std::string> page_state;   // by section
  std::map<std::string, std::string> screenshots;  // by call; never without the event of that call's result
  std::int64_t number = 0;  // if given, it rises within a lease, and makes the commit safe to try again

  [[nodiscard]] bool empty() const {
    return turns.empty() && events.empty() && journal.empty() && progress.empty() && checkpoints.empty() &&
           !settings && !secrets && !browser_state && !profile_state && page_state.empty();
  }
};

// Where a turn's events lie in the log, and how the turn ended if it has.
struct TurnRecord {
  SessionKey session = 0;
  std::string session_id;
  std::string turn_id;
  std::string request_hash;
  bool started = false;
  std::int64_t events_after = 0;    // every event of the turn has a higher id
  std::optional<std::string> done;  // the data of its last event
};

// A turn with no "done", as its last commit left it. Only the first of a session has the last three fields.
struct UnfinishedTurn {
  std::string turn_id;
  Json request;
  Json progress;
  bool started = false;
  Json checkpoint;
  Json full_request;         // null if the turn must not resume
  bool in_journal = false;   // the last entry of the journal is of this turn
  std::string open_call_id;  // journalled, with no result
  std::string open_approval_id;
};

// The count and cost of a session's turns, and its latest turn.
struct SessionSummary {
  std::int64_t turns = 0;
  double cost_usd = 0;
  std::string last_intent;  // or the last tool's name
  std::string last_status;  // empty until that turn has ended
  Json last_error;
};

// A session that may expire. A later event than `last_event_id` shows that it has been used since.
struct IdleSession {
  SessionRecord record;
  std::int64_t last_event_id = 0;
};

// What the gateway needs to go on with a session, read at one moment.
struct SessionHead {
  SessionRecord record;
  std::int64_t last_event_id = 0;
  std::vector<UnfinishedTurn> unfinished;  // the one that has started first, then in the order of arrival
  Json secrets;                            // null if it has none, or the storage key does not open them
  std::size_t journal_bytes = 0;           // the sum of the lengths of all its journal entries
};

// What a new sandbox needs to go on with a session, read at one moment.
struct SessionMemory {
  // An entry that the model no longer sees is only its gist: one before the last compaction, or of an earlier
  // turn that had no model.
  std::vector<JournalRow> journal;
  std::string browser_state;                      // its own, or else its profile's
  bool browser_state_is_lost = false;             // it is stored, but the storage key does not open it
  std::map<std::string, std::string> page_state;  // by section
};

}  // namespace glovebox::gateway

#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// A session's row number, which is never used again.
using SessionKey = std::int64_t;

// A key, or one subject of a key.
struct CallerId {
  std::string key_id;
  std::string subject;

  // A key also sees what is its subjects'.
  [[nodiscard]] bool sees(const CallerId& owner) const {
    return key_id == owner.key_id && (subject.empty() || subject == owner.subject);
  }
  auto operator<=>(const CallerId&) const = default;
};

struct NewSession {
  CallerId owner;
  Json settings;
  std::string profile;
  Json secrets;  // in clear; the store seals them
};

struct SessionRecord {
  SessionKey key = 0;
  std::string session_id;
  CallerId owner;
  Json settings;
  std::int64_t created_ms = 0;
  std::int64_t updated_ms = 0;
};

struct Event {
  std::int64_t id = 0;
  std::string turn_id;
  std::string name;
  std::string data;  // one line of JSON
};

struct Idempotency {
  std::string key;
  std::string request_hash;
};

struct NewTurn {
  std::string turn_id;
  Json request;
  std::optional<Idempotency> idempotency;
  std::string subject;
  Json whole;  // in clear, with its secrets; the store seals it, and keeps it until the turn ends
};

struct JournalRow {
  std::string turn_id;
  std::string kind;
  std::string call_id;
  std::string entry;
};

// What one commit adds to a session.
struct Changes {
  std::vector<NewTurn> turns;
  std::vector<Event> events;
  std::vector<JournalRow> journal;
  std::map<std::string, Json> progress;  // by turn: its usage and files so far
  std::map<std::string, Json> standing;  // by turn: how it stands towards its limits
  std::optional<Json> settings;
  // These are in clear, and the store seals them.
  std::optional<Json> secrets;
  std::optional<std::string> browser_state;
  std::optional<std::string> profile_state;
  std::map<std::string, std::string> screenshots;  // by call; each comes with its result's event

  [[nodiscard]] bool empty() const {
    return turns.empty() && events.empty() && journal.empty() && progress.empty() && standing.empty() &&
           !settings && !secrets && !browser_state && !profile_state;
  }
};

struct TurnRecord {
  SessionKey session = 0;
  std::string session_id;
  std::string turn_id;
  std::string request_hash;
  bool started = false;
  std::int64_t events_after = 0;    // every event of the turn has a higher id
  std::optional<std::string> done;  // the data of its last event
};

// A turn with no "done", which the last gateway left behind.
struct UnfinishedTurn {
  std::string turn_id;
  Json request;
  Json progress;
  bool started = false;
  Json standing;
  Json whole;  // null if it must not go on
  bool in_journal = false;
  std::string open_call_id;
  std::string open_approval_id;
};

// A session's turns at a glance.
struct SessionSummary {
  std::int64_t turns = 0;
  double cost_usd = 0;
  std::string last_intent;  // or the last tool's name
  std::string last_status;  // empty until that turn has ended
  Json last_error;
};

struct IdleSession {
  SessionRecord record;
  std::int64_t last_event_id = 0;
};

// What an actor needs to take a session up.
struct SessionHead {
  SessionRecord record;
  std::int64_t last_event_id = 0;
  std::vector<UnfinishedTurn> unfinished;
  Json secrets;
};

// What a new sandbox needs to take a session up.
struct SessionMemory {
  std::vector<JournalRow> journal;
  std::string browser_state;           // its own, or else its profile's
  bool browser_state_is_lost = false;  // it is stored, but the storage key does not open it
};

}  // namespace glovebox::gateway

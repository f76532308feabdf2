#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A recording is played only for a turn that matches all of this.
struct RecordingKey {
  CallerId caller;
  std::string site;
  std::string pattern;  // of the intent
  std::string context;
  std::string instructions;
};

// The steps of a completed turn, in clear.
struct NewRecording {
  RecordingKey key;
  Json script;  // as the agent made it
};

// A stored recording, as its caller may see it.
struct Recording {
  std::int64_t key = 0;
  std::string recording_id;
  std::string subject;
  std::string site;
  std::int64_t created_ms = 0;
  std::int64_t used_ms = 0;
  std::int64_t uses = 0;
  Json content;  // "pattern" and "script"; null if the storage key does not open it
};

// The steps of completed turns, sealed. There is at most one recording for a RecordingKey.
class RecordingStore {
 public:
  static constexpr int kMostForCaller = 1000;  // past it, the longest unused is dropped

  virtual ~RecordingStore() = default;

  // A recording with the same key gets the new script, and keeps its id and its count of uses.
  virtual void put(NewRecording recording) = 0;
  // The script with its "recording_id", or null. Counts a use.
  virtual Task<Json> use(RecordingKey key) = 0;

  // This very caller's, the last used first.
  virtual Task<std::vector<Recording>> on_site(CallerId caller, std::string site, int limit) = 0;
  // Those that the caller sees.
  virtual Task<std::vector<Recording>> list(CallerId caller, std::int64_t before, int limit) = 0;
  // Erases and purges it. False if the caller sees none with that id.
  virtual Task<bool> erase(CallerId caller, std::string recording_id) = 0;
  // Returns how many it erased.
  virtual Task<int> erase_unused_since(std::int64_t unix_ms) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// All that must be the same for a recording to be played.
struct RecordingKey {
  CallerId caller;
  std::string site;
  std::string pattern;  // of the intent
  std::string context;
  std::string instructions;
};

struct NewRecording {
  RecordingKey key;
  Json script;  // as the agent made it
};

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

// The steps of completed turns, sealed.
class RecordingStore {
 public:
  static constexpr int kMostForCaller = 1000;  // past it, the longest unused goes

  RecordingStore(Database& database, const Sealer& sealer) : database_(database), sealer_(sealer) {}

  // Takes the place of the one with that key.
  void put(NewRecording recording);
  // Its script with its "recording_id", or null. Counts a use.
  Task<Json> use(RecordingKey key);

  // Those that the caller sees, newest first, from below the key `before`.
  Task<std::vector<Recording>> list(CallerId caller, std::int64_t before, int limit);
  // False if the caller sees none with that id.
  Task<bool> erase(CallerId caller, std::string recording_id);
  // Gives how many there were.
  Task<int> erase_unused_since(std::int64_t unix_ms);

 private:
  [[nodiscard]] std::string digest_of(const RecordingKey& key) const;

  Database& database_;
  const Sealer& sealer_;
};

}  // namespace glovebox::gateway

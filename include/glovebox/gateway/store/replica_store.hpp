#pragma once

#include <map>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A gateway that shares the database, as its last heartbeat describes it.
struct Replica {
  // One that is draining takes no new sessions. One that has left owns none, and only finishes its requests.
  enum class State : std::uint8_t { kServing, kDraining, kLeft };

  std::string replica_id;   // new with each join
  std::string instance_id;  // of its data folder, which labels its sandboxes
  std::string url;
  std::string certificate;  // the fingerprint of the one that it shows to other replicas
  State state = State::kServing;
  std::int64_t room = 0;   // for more sandboxes; below 0 if sessions wait for one
  std::string jwt_digest;  // of its jwt_secret
};

// The answer to a heartbeat.
struct Roll {
  std::vector<Replica> replicas;  // this one is missing if it has lost its lease
  std::int64_t keys_version = 0;  // changes with any key
};

// Which gateways share the database, and which owns what. A replica is a member until it leaves, or until its
// lease has run out on the database's clock and another removes it. What it owned is free from then on.
class ReplicaStore {
 public:
  virtual ~ReplicaStore() = default;

  // Throws invalid_config unless the storage key is the database's, and the jwt_secret that of the members.
  virtual Task<> require_same_secrets(std::string jwt_digest) = 0;
  // The first join also removes an earlier member with the same data folder, whose lock shows that it is
  // dead.
  virtual Task<> join(Replica self, Duration lease) = 0;
  // It waits for no other write.
  virtual Task<Roll> renew(Replica self, Duration lease) = 0;
  virtual Task<> leave() = 0;
  virtual Task<> remove_expired() = 0;
  // This machine's address, as the database sees it.
  virtual Task<std::string> own_address() = 0;

  // Takes the session in a new epoch, unless another member owns it. Throws session_moved or not_found.
  virtual Task<Lease> claim(SessionKey session) = 0;
  // Does nothing unless this replica owns it.
  virtual Task<> release(SessionKey session) = 0;
  // The member that owns it, or empty.
  virtual Task<std::string> owner_of(std::string session_id) = 0;
  // Sessions with unfinished turns that no other member owns, apart from those that are `loaded` here.
  virtual Task<std::vector<SessionRecord>> orphans(std::vector<SessionKey> loaded) = 0;
  // Those that have an unfinished turn.
  virtual Task<std::set<SessionKey>> busy_among(std::vector<SessionKey> sessions) = 0;
  // The member that relays for a user's browser. If there is none, it becomes `candidate`.
  virtual Task<std::string> home_of_browser(std::string browser_id, std::string candidate) = 0;
  // A session that is gone is left out.
  virtual Task<std::map<SessionKey, std::int64_t>> last_event_ids(std::vector<SessionKey> sessions) = 0;
};

inline Error session_moved() {
  return {ErrorCode::kSessionMoved, "The session is moving to another replica. Try again shortly.", 1};
}

}  // namespace glovebox::gateway

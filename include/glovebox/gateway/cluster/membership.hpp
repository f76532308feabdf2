#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "glovebox/gateway/store/replica_store.hpp"

namespace glovebox::gateway {

// This gateway's lease, and the other replicas as of its last heartbeat. Without a store it is alone, and its
// lease always holds.
class Membership {
 public:
  // What the rest of the gateway does for it.
  struct Hooks {
    // Fills in the parts of a heartbeat that change.
    std::function<void(Replica& self)> describe;
    // The lease counts as renewed only after this, so that no revoked key outlasts a pause.
    std::function<Task<>()> load_keys;
    // Other replicas may own its sessions by now. It joins again afterwards.
    std::function<void()> on_lease_lost;
    // One went without leaving, so its sandboxes may still be there.
    std::function<void(const std::string& instance_id)> on_replica_lost;
  };

  Membership(ReplicaStore* store, Duration lease) : store_(store), lease_(lease) {}

  [[nodiscard]] bool is_shared() const { return store_ != nullptr; }
  // Only if it is shared.
  [[nodiscard]] ReplicaStore& store() const { return *store_; }
  [[nodiscard]] Duration heartbeat_period() const { return lease_ / 10; }

  Task<> join(Replica self, Hooks hooks);
  Task<> keep_lease(std::stop_token stop);
  // A heartbeat, out of turn.
  Task<> refresh();
  // It takes effect for others with the next heartbeat.
  void set_state(Replica::State state) { self_.state = state; }

  // While it holds, no other replica can have taken a session of this one.
  [[nodiscard]] bool holds_lease() const { return !is_shared() || Clock::now() < held_until_; }
  // Throws storage_failed.
  void require_lease() const;
  // False just after the database was away, when the others' leases have run out through no fault of theirs.
  [[nodiscard]] bool may_remove_others() const;
  [[nodiscard]] const Signal& changed() const { return changed_; }

  [[nodiscard]] const std::string& own_id() const { return self_.replica_id; }
  [[nodiscard]] const std::vector<Replica>& others() const { return others_; }
  // Null unless it is another member.
  [[nodiscard]] const Replica* find(const std::string& replica_id) const;
  // Whether that one, which may be this one, can own sessions.
  [[nodiscard]] bool is_owner(const std::string& replica_id) const;
  [[nodiscard]] bool has_successor() const;
  // The first owner does the work that one is enough for.
  [[nodiscard]] bool is_first() const;
  // For a session that has no owner: this replica if it has room, or else the one with the most.
  std::string choose_owner();
  // Fires when that replica is no longer a member.
  [[nodiscard]] std::stop_token departure_of(const std::string& replica_id);

 private:
  Task<> enter();
  void take_roll(std::vector<Replica> others);

  ReplicaStore* store_;
  Duration lease_;
  Hooks hooks_;
  Replica self_;
  std::vector<Replica> others_;
  std::map<std::string, std::stop_source> departures_;
  bool is_member_ = false;
  std::int64_t keys_version_ = 0;
  Deadline last_heartbeat_;  // when the latest that was answered began
  Deadline in_touch_since_;
  Deadline held_until_;
  Signal changed_;
};

}  // namespace glovebox::gateway

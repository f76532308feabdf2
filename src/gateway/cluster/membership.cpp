#include "glovebox/gateway/cluster/membership.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/base/ids.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {

Task<> Membership::join(Replica self, Hooks hooks) {
  self_ = std::move(self);
  hooks_ = std::move(hooks);
  co_await enter();
  co_await refresh();
}

Task<> Membership::enter() {
  self_.replica_id = new_id("rep");
  hooks_.describe(self_);
  co_await store_->join(self_, lease_);
  is_member_ = true;
  log_event(spdlog::level::info, "joined the replicas",
            {{"replica_id", self_.replica_id}, {"url", self_.url}});
}

Task<> Membership::keep_lease(std::stop_token stop) {
  while (!stop.stop_requested()) {
    bool has_failed = false;
    try {
      if (!is_member_) co_await enter();
      co_await refresh();
    } catch (const Error& failure) {
      has_failed = true;
      spdlog::debug("a heartbeat failed: {}", failure.what());
    }
    if (is_member_ || has_failed) co_await sleep_for(heartbeat_period(), stop);
  }
}

Task<> Membership::refresh() {
  if (!is_member_) co_return;
  const Deadline began = Clock::now();
  const std::string own = self_.replica_id;
  hooks_.describe(self_);
  Roll roll = co_await store_->renew(self_, lease_);
  const bool is_listed =
      std::erase_if(roll.replicas, [&own](const Replica& one) { return one.replica_id == own; }) > 0;
  if (is_listed && roll.keys_version != keys_version_) {
    co_await hooks_.load_keys();
    keys_version_ = roll.keys_version;
  }
  if (!is_member_ || own != self_.replica_id || began < last_heartbeat_) co_return;
  if (is_listed) {
    if (began - std::exchange(last_heartbeat_, began) > lease_ / 2) in_touch_since_ = Clock::now();
    // The database counts from later than `began`. The rest is a margin for clocks that drift.
    held_until_ = began + lease_ - heartbeat_period();
    take_roll(std::move(roll.replicas));
  } else {
    spdlog::warn("this replica's lease ran out, so it gives up its sessions and joins again");
    is_member_ = false;
    held_until_ = Deadline();
    hooks_.on_lease_lost();
  }
  changed_.notify();
}

void Membership::take_roll(std::vector<Replica> others) {
  const std::vector<Replica> before = std::exchange(others_, std::move(others));
  metrics::kReplicas.set(static_cast<double>(others_.size() + 1));
  for (const Replica& earlier : before) {
    if (find(earlier.replica_id) != nullptr) continue;
    if (auto departure = departures_.extract(earlier.replica_id)) departure.mapped().request_stop();
    const bool is_back = earlier.instance_id == self_.instance_id ||
                         std::ranges::count(others_, earlier.instance_id, &Replica::instance_id) > 0;
    if (earlier.state == Replica::State::kLeft || is_back) continue;
    log_event(spdlog::level::warn, "a replica was lost",
              {{"replica_id", earlier.replica_id}, {"url", earlier.url}});
    hooks_.on_replica_lost(earlier.instance_id);
  }
}

void Membership::require_lease() const {
  if (holds_lease()) return;
  throw Error(
      ErrorCode::kStorageFailed,
      "This replica has not reached PostgreSQL for a while. Its log has the cause. Try again shortly.", 1);
}

bool Membership::may_remove_others() const {
  return Clock::now() - last_heartbeat_ < lease_ / 2 && last_heartbeat_ - in_touch_since_ >= lease_ * 3 / 10;
}

const Replica* Membership::find(const std::string& replica_id) const {
  const auto found = std::ranges::find(others_, replica_id, &Replica::replica_id);
  return found == others_.end() ? nullptr : &*found;
}

bool Membership::is_owner(const std::string& replica_id) const {
  const Replica* replica = replica_id == own_id() ? &self_ : find(replica_id);
  return replica != nullptr && replica->state != Replica::State::kLeft;
}

bool Membership::has_successor() const {
  return std::ranges::count(others_, Replica::State::kServing, &Replica::state) > 0;
}

bool Membership::is_first() const {
  return std::ranges::none_of(others_, [this](const Replica& other) {
    return other.state == Replica::State::kServing && other.replica_id < own_id();
  });
}

std::string Membership::choose_owner() {
  hooks_.describe(self_);
  Replica* best = &self_;
  if (self_.state == Replica::State::kServing && self_.room > 0) return own_id();
  for (Replica& other : others_) {
    if (other.state == Replica::State::kServing &&
        (best->state != Replica::State::kServing || other.room > best->room))
      best = &other;
  }
  --best->room;  // until its next heartbeat, so that a burst is spread
  return best->replica_id;
}

std::stop_token Membership::departure_of(const std::string& replica_id) {
  if (find(replica_id) != nullptr) return departures_[replica_id].get_token();
  std::stop_source gone;
  gone.request_stop();
  return gone.get_token();
}

}  // namespace glovebox::gateway

#pragma once

#include <optional>

#include "glovebox/gateway/sandbox/countdown.hpp"

namespace glovebox::gateway {

// How many of one pool's sandboxes the cluster can hold. A cluster tells that only by refusing one more, so
// there is a limit only from a refusal until the next start finds room.
class ClusterCapacity {
 public:
  // The function is called each time that waiters have been held up by a full cluster for `patience`.
  ClusterCapacity(const Executor& executor, Duration patience, std::function<void()> on_starved)
      : patience_(patience), starvation_(executor, std::move(on_starved)) {}

  [[nodiscard]] std::optional<int> limit() const { return limit_; }

  // The cluster refused a sandbox while it held that many.
  void note_refusal(int placed) {
    if (!limit_ || Clock::now() >= last_gone_ + kQuotaLag) limit_ = placed;
  }
  void note_room() { limit_.reset(); }
  void note_sandbox_gone() { last_gone_ = Clock::now(); }

  void note_waiters(bool has_waiters) {
    if (has_waiters && limit_) return starvation_.start(patience_);
    starvation_.cancel();
  }

 private:
  // A quota still counts a Pod for a moment after it has gone. A refusal then must not lower the limit.
  static constexpr auto kQuotaLag = std::chrono::seconds(2);

  Duration patience_;
  std::optional<int> limit_;
  Deadline last_gone_;
  Countdown starvation_;
};

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <optional>
#include <set>

#include "glovebox/base/error.hpp"
#include "glovebox/gateway/sandbox/countdown.hpp"

namespace glovebox::gateway {

// How a pool starts sandboxes on its kind of backend.
struct StartPolicy {
  int most_at_once = 1;
  // A failed start is tried again after a pause, and those who wait go on waiting. Otherwise it fails one.
  bool retries_for_waiters = false;
};

// What a pool knows of its starts: which are under way, which stand still, and why the last one failed.
// After a failure it allows one start at a time, until one works.
class StartTracker {
 public:
  using Id = std::uint64_t;

  // The function is called when a back-off is over.
  StartTracker(const Executor& executor, StartPolicy policy, std::function<void()> on_resume)
      : policy_(policy), back_off_(executor, std::move(on_resume)) {}

  [[nodiscard]] bool may_begin() const;
  Id begin();
  void end_in_success(Id start);
  // Returns the reason to give: that a start timed out says less than why it had no node.
  Error end_in_failure(Id start, const Error& failure);

  // It waits for a node. True if that is news.
  bool note_unplaced(Id start, const Error& reason);
  // It does not wait for a node. One that is stuck may yet work, but is not counted on. True if it was the
  // last that waited.
  bool note_placed(Id start, bool is_stuck);
  // Returns how long to wait before starting a spare, which grows with each failure in a row.
  Duration note_failure(const Error& failure);
  // Allows one start at a time, as after a failure.
  void require_probe() { is_healthy_ = false; }

  [[nodiscard]] const StartPolicy& policy() const { return policy_; }
  [[nodiscard]] bool is_healthy() const { return is_healthy_; }
  // Why a start has no node, or else why the latest one failed.
  [[nodiscard]] std::optional<Error> problem() const;
  [[nodiscard]] int under_way() const { return under_way_; }
  // Those under way that are not stuck.
  [[nodiscard]] int expected() const { return under_way_ - static_cast<int>(stuck_.size()); }
  [[nodiscard]] int unplaced() const { return static_cast<int>(unplaced_.size()); }
  [[nodiscard]] int placed() const { return expected() - unplaced(); }

 private:
  StartPolicy policy_;
  Id last_id_ = 0;
  int under_way_ = 0;
  std::map<Id, Error> unplaced_;
  std::set<Id> stuck_;
  bool is_healthy_ = true;
  int failures_in_a_row_ = 0;
  std::optional<Error> last_failure_;
  Countdown back_off_;
};

}  // namespace glovebox::gateway

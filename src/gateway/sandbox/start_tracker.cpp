#include "glovebox/gateway/sandbox/start_tracker.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kBackOffForWaiters = std::chrono::seconds(1);
constexpr int kLongestBackOffForSparesSeconds = 10;

}  // namespace

bool StartTracker::may_begin() const {
  return !back_off_.is_running() && expected() < (is_healthy_ ? policy_.most_at_once : 1);
}

StartTracker::Id StartTracker::begin() {
  ++under_way_;
  return ++last_id_;
}

void StartTracker::end_in_success(Id start) {
  --under_way_;
  stuck_.erase(start);
  unplaced_.erase(start);
  if (last_failure_) spdlog::info("sandboxes start again");
  last_failure_.reset();
  is_healthy_ = true;
  failures_in_a_row_ = 0;
}

Error StartTracker::end_in_failure(Id start, const Error& failure) {
  --under_way_;
  stuck_.erase(start);
  const auto unplaced = unplaced_.extract(start);
  return unplaced ? unplaced.mapped() : failure;
}

bool StartTracker::note_unplaced(Id start, const Error& reason) {
  stuck_.erase(start);
  if (unplaced_.empty()) spdlog::warn("{}", reason.what());
  return unplaced_.insert_or_assign(start, reason).second;
}

bool StartTracker::note_placed(Id start, bool is_stuck) {
  stuck_.erase(start);
  if (is_stuck) stuck_.insert(start);
  return unplaced_.erase(start) > 0 && unplaced_.empty();
}

Duration StartTracker::note_failure(const Error& failure) {
  if (!last_failure_ || last_failure_->message() != failure.message()) spdlog::error("{}", failure.what());
  metrics::kSandboxFailures.add({{"during", "start"}});
  last_failure_ = failure;
  is_healthy_ = false;
  if (policy_.retries_for_waiters) back_off_.restart(kBackOffForWaiters);
  return std::chrono::seconds(std::min(++failures_in_a_row_, kLongestBackOffForSparesSeconds));
}

std::optional<Error> StartTracker::problem() const {
  return unplaced_.empty() ? last_failure_ : unplaced_.begin()->second;
}

}  // namespace glovebox::gateway

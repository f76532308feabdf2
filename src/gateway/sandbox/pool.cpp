#include "glovebox/gateway/sandbox/pool.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

// A starting Chromium takes a whole core from the turn that has just been given a sandbox.
constexpr auto kRefillDelay = std::chrono::milliseconds(300);
constexpr auto kRefillDelayAfterLoss = std::chrono::seconds(1);
constexpr double kLongestWaitForHog = 30;

template <typename Container>
int count_of(const Container& container) {
  return static_cast<int>(container.size());
}

}  // namespace

SandboxPool::SandboxPool(Executor executor, Launcher& launcher, PoolObserver& observer, SandboxKind kind,
                         PoolSize size, StartPolicy policy)
    : executor_(std::move(executor)),
      launcher_(launcher),
      observer_(observer),
      kind_(kind),
      size_(size),
      starts_(executor_, policy, [this] { balance(); }),
      refill_pause_(executor_, [this] { balance(); }) {}

Task<> SandboxPool::start(std::stop_token stop) {
  starts_.require_probe();
  balance();
  while (!starts_.is_healthy() && !problem() && !stop.stop_requested()) co_await changed_.wait(kNever, stop);
}

Task<> SandboxPool::stop() {
  stopping_.request_stop();
  balance();
  while (alive() > 0) co_await changed_.wait();
}

Task<std::shared_ptr<Sandbox>> SandboxPool::acquire(std::stop_token stop, SandboxClaim claim) {
  const auto waiter = waiters_.emplace_back(std::make_shared<Waiter>());
  waiter->claim = std::move(claim);
  balance();
  if (!waiter->sandbox && !waiter->failure)
    co_await waiter->answered.wait(after(seconds(size_.queue_s)), std::move(stop));
  if (waiter->sandbox) co_return waiter->sandbox;
  std::erase(waiters_, waiter);
  if (const auto cause = blockage())
    throw Error(cause->code(), fmt::format("After {} s of waiting: {}", size_.queue_s, cause->what()));
  throw waiter->failure.value_or(
      Error(ErrorCode::kNoCapacity,
            fmt::format("No sandbox was free within {} s. Try again, or raise [sandbox] {}.", size_.queue_s,
                        size_.max_setting)));
}

void SandboxPool::give_back(std::shared_ptr<Sandbox> sandbox) {
  shares_.remove(lessees_.extract(sandbox.get()).mapped());
  shares_.forget_all_but(waiting_callers());
  discard(std::move(sandbox));
}

void SandboxPool::announce_queue(int length) {
  const std::vector<std::size_t> order = shares_.order_of(waiting_callers());
  // A copy, as a claim may leave the queue when it is told.
  const auto waiters = waiters_;
  for (int position = 1, at = std::max(0, count_of(order) - length); at < count_of(order); ++position, ++at) {
    Waiter& waiter = *waiters[order[at]];
    if (std::exchange(waiter.position, position) != position && waiter.claim.on_queued)
      waiter.claim.on_queued(position);
  }
}

std::optional<CallerId> SandboxPool::find_hog() const {
  if (waiters_.empty() || !leaving_.empty() || starts_.placed() > 0) return std::nullopt;
  const Waiter& next = *waiters_[shares_.order_of(waiting_callers()).front()];
  if (Clock::now() - next.since < seconds(std::min(size_.queue_s / 2, kLongestWaitForHog)))
    return std::nullopt;
  return shares_.far_ahead_of(next.claim.caller);
}

Task<> SandboxPool::wait_until_gone(std::shared_ptr<Sandbox> sandbox) {
  while (std::ranges::count(leaving_, sandbox) > 0) co_await changed_.wait();
}

bool SandboxPool::give_up_spares(Duration pause) {
  // First, as a sandbox that goes at once would otherwise be replaced at once.
  refill_pause_.restart(pause);
  const auto spares = std::exchange(warm_, {});
  for (const auto& spare : spares) discard(spare);
  return !spares.empty();
}

std::optional<Error> SandboxPool::blockage() const {
  return starts_.policy().retries_for_waiters && warm_.empty() ? problem() : std::nullopt;
}

int SandboxPool::placed() const {
  return starts_.placed() + count_of(warm_) + leased() + count_of(leaving_);
}

void SandboxPool::update_gauges() const {
  const std::string kind(name_of(kind_));
  for (const auto& [state, count] : {std::pair{"starting", starts_.under_way()},
                                     {"warm", count_of(warm_)},
                                     {"in_use", leased()},
                                     {"leaving", count_of(leaving_)}})
    metrics::kSandboxes.set(count, {{"kind", kind}, {"state", state}});
  metrics::kMostSandboxes.set(size_.max, {{"kind", kind}});
  metrics::kSandboxQueue.set(waiting(), {{"kind", kind}});
}

int SandboxPool::alive() const {
  return starts_.under_way() + count_of(warm_) + leased() + count_of(leaving_);
}

bool SandboxPool::needs_another() const {
  // While starts fail, one more is tried even if nobody waits for it, so that a recovery is noticed.
  const int spares = starts_.is_healthy() ? size_.warm : count_of(warm_) + 1;
  const int wanted = waiting() + (refill_pause_.is_running() ? 0 : spares);
  return !stopping_.stop_requested() && starts_.expected() + count_of(warm_) < wanted;
}

std::vector<CallerId> SandboxPool::waiting_callers() const {
  std::vector<CallerId> callers;
  callers.reserve(waiters_.size());
  for (const auto& waiter : waiters_) callers.push_back(waiter->claim.caller);
  return callers;
}

std::shared_ptr<SandboxPool::Waiter> SandboxPool::take_next_waiter() {
  auto waiter = waiters_[shares_.order_of(waiting_callers()).front()];
  std::erase(waiters_, waiter);
  return waiter;
}

// Hands warm sandboxes to waiters, drops those that are left over, and starts those that are missing.
void SandboxPool::balance() {
  while (!warm_.empty() && !waiters_.empty()) {
    const auto waiter = take_next_waiter();
    waiter->sandbox = warm_.front();
    warm_.pop_front();
    lessees_[waiter->sandbox.get()] = waiter->claim.caller;
    shares_.add(waiter->claim.caller);
    waiter->answered.notify();
    refill_pause_.start(kRefillDelay);
  }
  while (count_of(warm_) > (stopping_.stop_requested() ? 0 : size_.warm)) {
    auto spare = std::move(warm_.front());
    warm_.pop_front();
    discard(std::move(spare));
  }
  // A start can fail before spawn() returns, so the need is worked out again after each.
  while (needs_another() && starts_.may_begin() && alive() < size_.max)
    spawn(executor_, launch(starts_.begin()));
  changed_.notify();
  observer_.note_balanced(*this);
}

void SandboxPool::discard(std::shared_ptr<Sandbox> sandbox) {
  leaving_.push_back(sandbox);
  spawn(executor_, destroy(std::move(sandbox)));
}

void SandboxPool::note_failure(const Error& failure) {
  if (stopping_.stop_requested()) return;
  refill_pause_.start(starts_.note_failure(failure));
  if (starts_.policy().retries_for_waiters) {
    if (failure.code() == ErrorCode::kNoCapacity) observer_.note_refusal(*this);
  } else if (waiting() > starts_.under_way()) {
    const auto waiter = take_next_waiter();
    waiter->failure = failure;
    waiter->answered.notify();
  }
}

void SandboxPool::note_delay(StartTracker::Id start, const std::optional<Error>& delay) {
  if (delay && delay->code() == ErrorCode::kNoCapacity) {
    if (starts_.note_unplaced(start, *delay)) observer_.note_refusal(*this);
  } else {
    if (starts_.note_placed(start, delay.has_value())) observer_.note_all_placed(*this);
    if (delay) note_failure(*delay);
  }
  balance();
}

Task<> SandboxPool::launch(StartTracker::Id start) {
  const StartWatch watch{stopping_.get_token(),
                         [this, start](const std::optional<Error>& delay) { note_delay(start, delay); }};
  try {
    const auto sandbox = co_await launcher_.launch(kind_, watch);
    starts_.end_in_success(start);
    if (starts_.unplaced() == 0) observer_.note_all_placed(*this);
    warm_.push_back(sandbox);
    spawn(executor_, watch_spare(sandbox));
  } catch (const Error& failure) {
    note_failure(starts_.end_in_failure(start, failure));
  }
  balance();
}

Task<> SandboxPool::watch_spare(std::shared_ptr<Sandbox> sandbox) {
  const std::stop_token stopping = stopping_.get_token();  // a pool that has stopped may be gone afterwards
  co_await sandbox->wait_until_lost();
  if (stopping.stop_requested() || std::erase(warm_, sandbox) == 0) co_return;
  log_event(spdlog::level::warn, "a warm sandbox was lost", {{"sandbox_id", sandbox->id()}});
  discard(sandbox);
  refill_pause_.start(kRefillDelayAfterLoss);
}

Task<> SandboxPool::destroy(std::shared_ptr<Sandbox> sandbox) {
  co_await sandbox->destroy();
  std::erase(leaving_, sandbox);
  observer_.note_sandbox_gone(*this);
  balance();
}

}  // namespace glovebox::gateway

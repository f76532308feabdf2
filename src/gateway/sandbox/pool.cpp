#include "glovebox/gateway/sandbox/pool.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>
#include <thread>

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

// A starting Chromium takes a whole core from the turn that has just been given a sandbox.
constexpr auto kRefillDelay = std::chrono::milliseconds(300);
constexpr int kLongestBackoffSeconds = 10;
constexpr auto kPauseForWaiters = std::chrono::seconds(1);
// A quota still counts a Pod for a moment after it has gone.
constexpr auto kQuotaLag = std::chrono::seconds(2);
// Time for the cluster to give a freed place to a Pod that waits.
constexpr auto kStarvingTime = std::chrono::seconds(5);
constexpr int kMostPodsStartingAtOnce = 16;

template <typename Container>
int count_of(const Container& container) {
  return static_cast<int>(container.size());
}

}  // namespace

SandboxPool::SandboxPool(Executor executor, Launcher& launcher, SandboxKind kind, PoolSize size)
    : executor_(std::move(executor)),
      launcher_(launcher),
      kind_(kind),
      size_(size),
      backoff_timer_(executor_),
      refill_timer_(executor_),
      starving_timer_(executor_) {}

Task<> SandboxPool::start(std::stop_token stop) {
  proven_ = false;
  balance();
  while (!proven_ && !problem() && !stop.stop_requested()) co_await changed_.wait(kNever, stop);
}

Task<> SandboxPool::stop() {
  stopping_.request_stop();
  balance();
  while (alive() > 0) co_await changed_.wait();
}

Task<std::shared_ptr<Sandbox>> SandboxPool::acquire(std::stop_token stop) {
  const auto waiter = waiters_.emplace_back(std::make_shared<Waiter>());
  balance();
  if (!waiter->sandbox) co_await waiter->served.wait(after(seconds(size_.queue_s)), std::move(stop));
  if (waiter->sandbox) co_return waiter->sandbox;
  std::erase(waiters_, waiter);
  if (const auto refusal = cluster_refusal())
    throw Error(refusal->code(), fmt::format("After {} s of waiting: {}", size_.queue_s, refusal->what()));
  throw waiter->failure.value_or(
      Error(ErrorCode::kNoCapacity,
            fmt::format("No sandbox was free within {} s. Try again, or raise [sandbox] {}.", size_.queue_s,
                        size_.max_setting)));
}

void SandboxPool::give_back(std::shared_ptr<Sandbox> sandbox) {
  --leased_;
  discard(std::move(sandbox));
}

Task<> SandboxPool::wait_until_gone(std::shared_ptr<Sandbox> sandbox) {
  while (std::ranges::count(leaving_, sandbox) > 0) co_await changed_.wait();
}

std::optional<Error> SandboxPool::problem() const {
  return unplaced_.empty() ? problem_ : unplaced_.begin()->second;
}

std::optional<Error> SandboxPool::cluster_refusal() const {
  return size_.is_on_cluster && warm_.empty() ? problem() : std::nullopt;
}

int SandboxPool::shortfall() const {
  return count_of(waiters_) + leased_ - room_.value_or(size_.max);
}

void SandboxPool::give_up_spares() {
  for (auto& spare : std::exchange(warm_, {})) discard(std::move(spare));
  refill_is_paused_ = false;
  refill_after(2 * kStarvingTime);
}

void SandboxPool::update_gauges() const {
  const std::string kind(name_of(kind_));
  for (const auto& [state, count] : {std::pair{"starting", starting_},
                                     {"warm", count_of(warm_)},
                                     {"in_use", leased_},
                                     {"leaving", count_of(leaving_)}})
    metrics::kSandboxes.set(count, {{"kind", kind}, {"state", state}});
  metrics::kMostSandboxes.set(size_.max, {{"kind", kind}});
  metrics::kSandboxQueue.set(count_of(waiters_), {{"kind", kind}});
}

int SandboxPool::alive() const {
  return starting_ + count_of(warm_) + leased_ + count_of(leaving_);
}

int SandboxPool::coming() const {
  return starting_ - count_of(stuck_);
}

void SandboxPool::balance() {
  while (!warm_.empty() && !waiters_.empty()) {
    const auto waiter = waiters_.front();
    waiters_.pop_front();
    waiter->sandbox = warm_.front();
    warm_.pop_front();
    ++leased_;
    waiter->served.notify();
    refill_after(kRefillDelay);
  }
  const bool stopping = stopping_.stop_requested();
  while (count_of(warm_) > (stopping ? 0 : size_.warm)) {
    auto spare = std::move(warm_.front());
    warm_.pop_front();
    discard(std::move(spare));
  }

  // While starts fail, one at a time probes for the cure.
  const int spare = proven_ ? size_.warm : count_of(warm_) + 1;
  const int wanted = stopping || is_backing_off_ ? 0 : count_of(waiters_) + (refill_is_paused_ ? 0 : spare);
  const int cores = std::max(2, static_cast<int>(std::thread::hardware_concurrency()));
  const int when_proven = size_.is_on_cluster ? kMostPodsStartingAtOnce : cores;
  const int most_at_once = proven_ ? when_proven : 1;
  while (coming() + count_of(warm_) < wanted && coming() < most_at_once && alive() < size_.max) {
    ++starting_;
    spawn(executor_, launch_one());
  }
  changed_.notify();
  if (shortfall() > 0 && make_room_) make_room_();
  if (size_.is_on_cluster) watch_for_starving();
}

void SandboxPool::watch_for_starving() {
  const bool is_full = !waiters_.empty() && room_;
  if (std::exchange(is_watching_for_starving_, is_full) == is_full) return;
  if (!is_full) return starving_timer_.cancel();
  starving_timer_.set(after(kStarvingTime), [this] {
    is_watching_for_starving_ = false;
    const auto refusal = problem();
    const int placed = coming() - count_of(unplaced_);
    if (starving_ && refusal && refusal->code() == ErrorCode::kNoCapacity && count_of(waiters_) > placed)
      starving_();
    balance();
  });
}

void SandboxPool::discard(std::shared_ptr<Sandbox> sandbox) {
  leaving_.push_back(sandbox);
  spawn(executor_, destroy(std::move(sandbox)));
}

void SandboxPool::refill_after(Duration delay) {
  if (std::exchange(refill_is_paused_, true)) return;
  refill_timer_.set(after(delay), [this] {
    refill_is_paused_ = false;
    balance();
  });
}

void SandboxPool::note_failure(const Error& failure) {
  if (stopping_.stop_requested()) return;
  if (!problem_ || problem_->message() != failure.message()) spdlog::error("{}", failure.what());
  metrics::kSandboxFailures.add({{"during", "start"}});
  problem_ = failure;
  proven_ = false;
  refill_after(std::chrono::seconds(std::min(++failures_, kLongestBackoffSeconds)));
  if (size_.is_on_cluster) {
    if (failure.code() == ErrorCode::kNoCapacity) note_full_cluster();
    is_backing_off_ = true;
    return backoff_timer_.set(after(kPauseForWaiters), [this] {
      is_backing_off_ = false;
      balance();
    });
  }
  if (count_of(waiters_) <= starting_) return;
  waiters_.front()->failure = failure;
  waiters_.front()->served.notify();
  waiters_.pop_front();
}

void SandboxPool::note_delay(std::uint64_t launch, const std::optional<Error>& delay) {
  stuck_.erase(launch);
  if (delay && delay->code() == ErrorCode::kNoCapacity) {
    if (unplaced_.empty()) spdlog::warn("{}", delay->what());
    if (unplaced_.insert_or_assign(launch, *delay).second) note_full_cluster();
    return balance();
  }
  if (unplaced_.erase(launch) > 0 && unplaced_.empty()) room_.reset();
  if (delay) {
    stuck_.insert(launch);
    note_failure(*delay);
  }
  balance();
}

// From now on, idle sessions make room as they do at `max`.
void SandboxPool::note_full_cluster() {
  if (room_ && Clock::now() < last_gone_ + kQuotaLag) return;
  room_ = alive() - count_of(unplaced_) - count_of(stuck_);
}

Task<> SandboxPool::launch_one() {
  const std::uint64_t launch = ++launches_;
  const StartWatch start_watch{stopping_.get_token(), [this, launch](const std::optional<Error>& delay) {
                                 note_delay(launch, delay);
                               }};
  try {
    const auto sandbox = co_await launcher_.launch(kind_, start_watch);
    --starting_;
    stuck_.erase(launch);
    unplaced_.erase(launch);
    if (unplaced_.empty()) room_.reset();
    if (problem_) spdlog::info("sandboxes start again");
    problem_.reset();
    proven_ = true;
    failures_ = 0;
    warm_.push_back(sandbox);
    spawn(executor_, watch(sandbox));
  } catch (const Error& failure) {
    --starting_;
    stuck_.erase(launch);
    // That its time ran out says less than why it had no node.
    const auto unplaced = unplaced_.extract(launch);
    note_failure(unplaced ? unplaced.mapped() : failure);
  }
  balance();
}

Task<> SandboxPool::watch(std::shared_ptr<Sandbox> sandbox) {
  co_await sandbox->wait_until_lost();
  if (std::erase(warm_, sandbox) == 0) co_return;
  log_event(spdlog::level::warn, "a warm sandbox was lost", {{"sandbox_id", sandbox->id()}});
  discard(sandbox);
  refill_after(std::chrono::seconds(1));
}

Task<> SandboxPool::destroy(std::shared_ptr<Sandbox> sandbox) {
  co_await sandbox->destroy();
  std::erase(leaving_, sandbox);
  last_gone_ = Clock::now();
  balance();
}

SandboxPools::SandboxPools(const Executor& executor, Launcher& launcher, const SandboxConfig& config)
    : browsers(executor, launcher, SandboxKind::kBrowser,
               {config.warm, config.max, "max", config.queue_s, config.is_on_cluster()}),
      tabs(executor, launcher, SandboxKind::kTab,
           {0, config.max_tabs, "max_tabs", config.queue_s, config.is_on_cluster()}),
      shells(executor, launcher, SandboxKind::kShell,
             {0, config.max + config.max_tabs, "max", config.queue_s, config.is_on_cluster()}) {}

Task<> SandboxPools::stop() {
  co_await browsers.stop();
  co_await tabs.stop();
  co_await shells.stop();
}

}  // namespace glovebox::gateway

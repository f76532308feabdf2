#include "glovebox/gateway/sandbox/pools.hpp"

#include <algorithm>
#include <thread>

namespace glovebox::gateway {
namespace {

constexpr int kMostPodsStartingAtOnce = 16;
// A shorter wait gets no `queued` event, and a queue that moves fast gets only some.
constexpr auto kQueueReviewPeriod = std::chrono::milliseconds(250);

// A cluster's faults tend to pass by themselves, and its starts do not use this machine's cores.
StartPolicy start_policy(const SandboxConfig& config) {
  if (config.is_on_cluster()) return {.most_at_once = kMostPodsStartingAtOnce, .retries_for_waiters = true};
  return {.most_at_once = std::max(2, static_cast<int>(std::thread::hardware_concurrency()))};
}

bool is_lack_of_room(const std::optional<Error>& problem) {
  return problem && problem->code() == ErrorCode::kNoCapacity;
}

}  // namespace

SandboxPools::SandboxPools(const Executor& executor, Launcher& launcher, const SandboxConfig& config,
                           Duration patience)
    : browsers(executor, launcher, *this, SandboxKind::kBrowser,
               {config.warm, config.max, "max", config.queue_s}, start_policy(config)),
      tabs(executor, launcher, *this, SandboxKind::kTab, {0, config.max_tabs, "max_tabs", config.queue_s},
           start_policy(config)),
      shells(executor, launcher, *this, SandboxKind::kShell,
             {0, config.max + config.max_tabs, "max", config.queue_s}, start_policy(config)),
      executor_(executor),
      patience_(patience),
      next_review_(executor, [this] { review_queues(); }) {
  for (const SandboxPool* pool : {&browsers, &tabs, &shells})
    capacity_.try_emplace(pool->kind(), executor, patience, [this, pool] { relieve_starvation(*pool); });
}

// Posted, as pools and holders both call this in the middle of a change. A shell is never idle by itself: it
// goes when its session's other sandbox does.
void SandboxPools::note_idle() {
  for (const SandboxPool* pool : {&browsers, &tabs}) {
    if (shortfall(*pool) > 0) glovebox::post(executor_, [this, pool] { cover_shortfall(*pool); });
  }
}

void SandboxPools::require_obtainable(const SandboxPool& pool) const {
  const auto blockage = pool.blockage();
  if (!blockage) return;
  const bool can_make_room =
      browsers.has_spares() || (holders_ != nullptr && !holders_->idle_sandboxes().empty());
  if (!is_lack_of_room(blockage) || !can_make_room) throw Error(*blockage);
}

Task<> SandboxPools::stop() {
  co_await browsers.stop();
  co_await tabs.stop();
  co_await shells.stop();
}

void SandboxPools::note_refusal(const SandboxPool& pool) {
  capacity_.at(pool.kind()).note_refusal(pool.placed());
}

void SandboxPools::note_all_placed(const SandboxPool& pool) {
  capacity_.at(pool.kind()).note_room();
}

void SandboxPools::note_sandbox_gone(const SandboxPool& pool) {
  capacity_.at(pool.kind()).note_sandbox_gone();
}

void SandboxPools::note_balanced(const SandboxPool& pool) {
  if (shortfall(pool) > 0) note_idle();
  if (pool.waiting() > 0 && !next_review_.is_running()) next_review_.start(kQueueReviewPeriod);
  capacity_.at(pool.kind()).note_waiters(pool.waiting() > 0);
}

// How many of its waiters can be served only if a leased sandbox comes back.
int SandboxPools::shortfall(const SandboxPool& pool) const {
  return pool.waiting() + pool.leased() - capacity_.at(pool.kind()).limit().value_or(pool.size().max);
}

void SandboxPools::review_queues() {
  if (browsers.waiting() + tabs.waiting() > 0) next_review_.start(kQueueReviewPeriod);
  for (SandboxPool* pool : {&browsers, &tabs}) {
    const int returning =
        holders_ != nullptr && pool->waiting() > 0 ? holders_->count_returning(pool->kind()) : 0;
    const int length = std::min(shortfall(*pool) - returning, pool->waiting());
    if (length <= 0) continue;
    pool->announce_queue(length);
    if (const auto hog = pool->find_hog(); hog && holders_ != nullptr && returning == 0)
      holders_->preempt(pool->kind(), *hog);
  }
}

// One sandbox of a kind makes room for exactly one more, so all that are needed are reclaimed at once.
void SandboxPools::cover_shortfall(const SandboxPool& pool) {
  if (holders_ != nullptr) reclaim(shortfall(pool) - holders_->count_returning(pool.kind()), pool.kind());
}

// Other kinds differ in size, and only the cluster knows how much room is enough. So this takes one step each
// time: first the spares, and then one idle sandbox.
void SandboxPools::relieve_starvation(const SandboxPool& pool) {
  const bool is_starved = is_lack_of_room(pool.problem()) && pool.waiting() > pool.starts().placed();
  if (is_starved && !browsers.give_up_spares(2 * patience_)) reclaim(1, std::nullopt);
  note_balanced(pool);
}

void SandboxPools::reclaim(int count, std::optional<SandboxKind> kind) {
  if (holders_ == nullptr || count <= 0) return;
  std::vector<IdleSandbox> idle = holders_->idle_sandboxes();
  if (kind) std::erase_if(idle, [&kind](const IdleSandbox& sandbox) { return sandbox.kind != kind; });
  std::ranges::sort(idle, {}, &IdleSandbox::idle_since);
  idle.resize(std::min(idle.size(), static_cast<std::size_t>(count)));
  for (const IdleSandbox& sandbox : idle) sandbox.reclaim();
}

}  // namespace glovebox::gateway

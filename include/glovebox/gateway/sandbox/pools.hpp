#pragma once

#include <functional>
#include <map>
#include <vector>

#include "glovebox/gateway/sandbox/cluster_capacity.hpp"
#include "glovebox/gateway/sandbox/pool.hpp"

namespace glovebox::gateway {

// A leased sandbox that has no work, and that its holder can do without.
struct IdleSandbox {
  SandboxKind kind = SandboxKind::kBrowser;
  Deadline idle_since;
  // Has the holder save its state and give the sandbox back, now or soon. It is no longer idle after this.
  std::function<void()> reclaim;
};

// Those who lease sandboxes, as the pools see them when they need room.
class SandboxHolders {
 public:
  virtual ~SandboxHolders() = default;

  // In any order.
  [[nodiscard]] virtual std::vector<IdleSandbox> idle_sandboxes() = 0;
  // How many are about to be given back, as their holders are saving their state.
  [[nodiscard]] virtual int count_returning(SandboxKind kind) const = 0;
  // Has one of the caller's running turns give its sandbox back and wait for another, if one can do so now.
  virtual void preempt(SandboxKind kind, const CallerId& caller) = 0;
};

// A pool for each kind, and the room that they share. When someone waits and there is no room, idle sandboxes
// are reclaimed, the longest idle first. One that is at work is taken only from a caller who has
// far more than one who has waited long.
class SandboxPools final : private PoolObserver {
 public:
  // `patience` is the time that a cluster gets to give a freed place to a Pod, before another is freed.
  SandboxPools(const Executor& executor, Launcher& launcher, const SandboxConfig& config,
               Duration patience = std::chrono::seconds(5));

  // Until this is called, no sandbox counts as idle.
  void reclaim_from(SandboxHolders& holders) { holders_ = &holders; }
  // A holder calls this when its sandbox is idle. Nothing is reclaimed before it returns.
  void note_idle();
  // Throws the cluster's reason if it starts no sandbox for this pool, and making room would not help.
  void require_obtainable(const SandboxPool& pool) const;
  Task<> stop();

  SandboxPool browsers;  // only Chromium starts slowly enough to be kept warm
  SandboxPool tabs;
  SandboxPool shells;

 private:
  void note_refusal(const SandboxPool& pool) override;
  void note_all_placed(const SandboxPool& pool) override;
  void note_sandbox_gone(const SandboxPool& pool) override;
  void note_balanced(const SandboxPool& pool) override;

  [[nodiscard]] int shortfall(const SandboxPool& pool) const;
  void review_queues();
  void cover_shortfall(const SandboxPool& pool);
  void relieve_starvation(const SandboxPool& pool);
  void reclaim(int count, std::optional<SandboxKind> kind);

  Executor executor_;
  Duration patience_;
  std::map<SandboxKind, ClusterCapacity> capacity_;
  Countdown next_review_;
  SandboxHolders* holders_ = nullptr;
};

}  // namespace glovebox::gateway

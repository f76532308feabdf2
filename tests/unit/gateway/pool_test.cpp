#include "glovebox/gateway/sandbox/pools.hpp"

#include "support.hpp"

namespace glovebox::gateway {
namespace {

class FakeSandbox final : public Sandbox {
 public:
  explicit FakeSandbox(int& count) : count_(++count) {}

  [[nodiscard]] const std::string& id() const override { return id_; }
  void admit(std::weak_ptr<DoorSession> /*session*/) override {}
  void send(std::string /*message*/) override {}
  Task<std::optional<std::string>> receive() override { co_return std::nullopt; }
  [[nodiscard]] bool is_lost() const override { return lost_.stop_requested(); }
  Task<> wait_until_lost() override { return wait_for_stop(lost_.get_token()); }
  Task<std::string> explain_loss() override { co_return ""; }
  void blame(std::string /*fault*/) override {}
  Task<> destroy() override {
    --count_;
    lost_.request_stop();
    co_return;
  }

 private:
  int& count_;
  std::string id_;
  std::stop_source lost_;
};

struct QuotaLauncher final : Launcher {
  Task<std::shared_ptr<Sandbox>> launch(SandboxKind /*kind*/, StartWatch /*watch*/) override {
    co_await sleep_for(seconds(0.001));
    if (count >= quota) throw Error(ErrorCode::kNoCapacity, "exceeded quota");
    co_return std::make_shared<FakeSandbox>(count);
  }
  Task<> sweep(std::string /*instance_id*/) override { co_return; }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  int quota = 0;
  int count = 0;
};

// Its first launch stands still until the pool stops.
struct StallingLauncher final : Launcher {
  Task<std::shared_ptr<Sandbox>> launch(SandboxKind /*kind*/, StartWatch watch) override {
    co_await sleep_for(seconds(0.001));
    if (++launches > 1) co_return std::make_shared<FakeSandbox>(count);
    watch.on_delay(delay);
    if (!times_out) co_await wait_for_stop(watch.stop);
    throw Error(ErrorCode::kSandboxUnavailable, "not ready in time");
  }
  Task<> sweep(std::string /*instance_id*/) override { co_return; }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  std::optional<Error> delay;
  bool times_out = false;
  int launches = 0;
  int count = 0;
};

// Fails before its first wait, as a backend does that misses a program. It gives in at last, so that a pool
// which spins fails the test and does not hang it.
struct BrokenLauncher final : Launcher {
  Task<std::shared_ptr<Sandbox>> launch(SandboxKind /*kind*/, StartWatch /*watch*/) override {
    if (++launches < 100 && !is_mended) throw Error(ErrorCode::kSandboxUnavailable, "no Chromium");
    co_return std::make_shared<FakeSandbox>(count);
  }
  Task<> sweep(std::string /*instance_id*/) override { co_return; }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  bool is_mended = false;
  int launches = 0;
  int count = 0;
};

// Sessions by name, each with one sandbox.
class Holders final : public SandboxHolders {
 public:
  explicit Holders(SandboxPools& pools) : pools_(pools) { pools.reclaim_from(*this); }

  Task<> acquire(SandboxPool& pool, std::string name) {
    const auto sandbox = co_await pool.acquire(std::stop_token());
    leases_[name] = {&pool, sandbox};
  }

  void make_idle(const std::string& name) {
    leases_.at(name).idle_since = Deadline(seconds(++idle_count_));
    pools_.note_idle();
  }

  void give_back(const std::string& name) {
    const Lease lease = leases_.extract(name).mapped();
    lease.pool->give_back(lease.sandbox);
  }

  Task<> stop() {
    while (!leases_.empty()) give_back(std::string(leases_.begin()->first));
    return pools_.stop();
  }

  [[nodiscard]] bool has(const std::string& name) const { return leases_.contains(name); }
  Task<> wait_until_served(const std::string& name) const {
    return run_until([this, name] { return has(name); });
  }

  std::vector<IdleSandbox> idle_sandboxes() override {
    std::vector<IdleSandbox> idle;
    for (const auto& [name, lease] : leases_) {
      if (lease.idle_since != kNever)
        idle.push_back({lease.pool->kind(), lease.idle_since, [this, name = name] { reclaim(name); }});
    }
    return idle;
  }

  [[nodiscard]] int count_returning(SandboxKind kind) const override {
    return static_cast<int>(std::ranges::count_if(leases_, [kind](const auto& entry) {
      return entry.second.is_saving && entry.second.pool->kind() == kind;
    }));
  }

  void preempt(SandboxKind /*kind*/, const CallerId& /*caller*/) override {}

  std::vector<std::string> reclaimed;
  bool saves_slowly = false;  // the test gives a reclaimed sandbox back

 private:
  struct Lease {
    SandboxPool* pool = nullptr;
    std::shared_ptr<Sandbox> sandbox;
    Deadline idle_since = kNever;
    bool is_saving = false;
  };

  void reclaim(const std::string& name) {
    reclaimed.push_back(name);
    leases_.at(name).idle_since = kNever;
    leases_.at(name).is_saving = true;
    if (!saves_slowly) give_back(name);
  }

  SandboxPools& pools_;
  std::map<std::string, Lease> leases_;
  int idle_count_ = 0;
};

Task<> store_error_of(Task<std::shared_ptr<Sandbox>> task, std::string& error) {
  error = co_await error_of_task(std::move(task));
}

SandboxConfig on_cluster(double queue_s, int warm = 0) {
  return {.backend = "kubernetes", .warm = warm, .max = 9, .max_tabs = 9, .queue_s = queue_s};
}

SandboxConfig on_one_machine(int max, double queue_s = 60) {
  return {.warm = 0, .max = max, .max_tabs = max, .queue_s = queue_s};
}

// Longer than the pause after a refusal, as it is in the product, so a freed place is taken before another is
// freed.
constexpr auto kPatience = std::chrono::milliseconds(1500);

}  // namespace

ASYNC_TEST(Pool, AStuckStartDoesNotHoldUpTheNext) {
  StallingLauncher launcher;
  launcher.delay = Error(ErrorCode::kSandboxUnavailable, "slow");
  SandboxPools pools(executor, launcher, on_cluster(20));
  SandboxPool& pool = pools.tabs;
  const auto sandbox = co_await pool.acquire(std::stop_token());
  EXPECT_FALSE(pool.problem());
  pool.give_back(sandbox);
  co_await pool.stop();
}

ASYNC_TEST(Pool, AStartThatNeverGotANodeKeepsTheSchedulersReason) {
  StallingLauncher launcher;
  launcher.delay = Error(ErrorCode::kNoCapacity, "0/2 nodes");
  launcher.times_out = true;
  SandboxPools pools(executor, launcher, on_cluster(0.3));
  SandboxPool& pool = pools.tabs;
  const std::string error = co_await error_of_task(pool.acquire(std::stop_token()));
  EXPECT_EQ(error, "no_capacity: After 0.3 s of waiting: 0/2 nodes");
  co_await pool.stop();
}

ASYNC_TEST(Pool, AWaiterOnAClusterGetsItsReasonOnlyAtTheLimit) {
  QuotaLauncher launcher;
  SandboxPools pools(executor, launcher, on_cluster(0.3));
  SandboxPool& pool = pools.tabs;
  const std::string error = co_await error_of_task(pool.acquire(std::stop_token()));
  EXPECT_EQ(error, "no_capacity: After 0.3 s of waiting: exceeded quota");
  co_await pool.stop();
}

ASYNC_TEST(Pool, AFullClusterAsksForRoomAsMaxDoes) {
  QuotaLauncher launcher;
  launcher.quota = 2;
  SandboxPools pools(executor, launcher, on_cluster(60));
  Holders holders(pools);
  co_await holders.acquire(pools.tabs, "a");
  co_await holders.acquire(pools.tabs, "b");
  holders.make_idle("b");
  holders.make_idle("a");
  co_await holders.acquire(pools.tabs, "c");
  EXPECT_EQ(holders.idle_sandboxes().size(), 1);
  EXPECT_THAT(holders.reclaimed, ElementsAre("b"));
  EXPECT_FALSE(pools.tabs.problem());
  co_await holders.stop();
}

ASYNC_TEST(Pool, AStartThatFailsAtOnceIsNotTriedAgainAtOnce) {
  BrokenLauncher launcher;
  SandboxPools pools(executor, launcher, on_one_machine(2));
  co_await pools.browsers.start(std::stop_token());
  EXPECT_EQ(launcher.launches, 1);
  std::string error;
  spawn(executor, store_error_of(pools.browsers.acquire(std::stop_token()), error));
  EXPECT_EQ(error, "sandbox_unavailable: no Chromium") << "the waiter hears of it without waiting";
  EXPECT_EQ(launcher.launches, 2);
  EXPECT_EQ(error_of([&] { pools.require_obtainable(pools.browsers); }), "none");
  co_await pools.stop();
}

ASYNC_TEST(Pool, AtMaxTheLongestIdleOfTheSameKindMakesRoom) {
  QuotaLauncher launcher;
  launcher.quota = 9;
  SandboxPools pools(executor, launcher, on_one_machine(3));
  Holders holders(pools);
  co_await holders.acquire(pools.tabs, "tab");
  co_await holders.acquire(pools.browsers, "busy");
  co_await holders.acquire(pools.browsers, "newer");
  co_await holders.acquire(pools.browsers, "older");
  for (const char* name : {"tab", "older", "newer"}) holders.make_idle(name);
  co_await holders.acquire(pools.browsers, "next");
  EXPECT_THAT(holders.reclaimed, ElementsAre("older"));
  co_await holders.stop();
}

ASYNC_TEST(Pool, ASandboxThatFallsIdleMakesRoomUnlessOneIsReturning) {
  QuotaLauncher launcher;
  launcher.quota = 9;
  SandboxPools pools(executor, launcher, on_one_machine(2));
  Holders holders(pools);
  holders.saves_slowly = true;
  co_await holders.acquire(pools.browsers, "a");
  co_await holders.acquire(pools.browsers, "b");
  spawn(executor, holders.acquire(pools.browsers, "c"));
  co_await holders.acquire(pools.tabs, "lets the request for room run");
  holders.make_idle("a");
  EXPECT_THAT(holders.reclaimed, IsEmpty());
  const std::function<bool()> has_reclaimed = [&] { return !holders.reclaimed.empty(); };
  co_await run_until(has_reclaimed);
  holders.make_idle("b");
  co_await holders.acquire(pools.tabs, "lets the next one run");
  holders.give_back("a");
  co_await holders.wait_until_served("c");
  EXPECT_THAT(holders.reclaimed, ElementsAre("a"));
  co_await holders.stop();
}

ASYNC_TEST(Pool, ABusySandboxIsNeverTaken) {
  QuotaLauncher launcher;
  launcher.quota = 9;
  SandboxPools pools(executor, launcher, on_one_machine(1, 0.3));
  Holders holders(pools);
  co_await holders.acquire(pools.tabs, "busy");
  const std::string error = co_await error_of_task(pools.tabs.acquire(std::stop_token()));
  EXPECT_EQ(error, "no_capacity: No sandbox was free within 0.3 s. Try again, or raise [sandbox] max_tabs.");
  EXPECT_TRUE(holders.has("busy"));
  co_await holders.stop();
}

ASYNC_TEST(Pool, InAFullClusterASpareAndThenAnIdleSandboxMakeRoomForAnotherKind) {
  QuotaLauncher launcher;
  launcher.quota = 3;
  SandboxPools pools(executor, launcher, on_cluster(60, 1), kPatience);
  Holders holders(pools);
  co_await holders.acquire(pools.browsers, "a");
  co_await holders.acquire(pools.browsers, "b");
  holders.make_idle("b");
  holders.make_idle("a");
  const std::function<bool()> has_spare = [&] { return pools.browsers.has_spares(); };
  co_await run_until(has_spare);
  co_await holders.acquire(pools.shells, "first shell");
  EXPECT_FALSE(pools.browsers.has_spares());
  EXPECT_THAT(holders.reclaimed, IsEmpty());
  co_await holders.acquire(pools.shells, "second shell");
  EXPECT_THAT(holders.reclaimed, ElementsAre("b"));
  co_await holders.stop();
}

ASYNC_TEST(Pool, AFullClusterRefusesNewWorkOnlyIfNothingCanMakeRoom) {
  QuotaLauncher launcher;
  launcher.quota = 1;
  SandboxPools pools(executor, launcher, on_cluster(60, 1));
  Holders holders(pools);
  co_await holders.acquire(pools.browsers, "a");
  const std::function<bool()> spare_is_refused = [&] { return pools.browsers.problem().has_value(); };
  co_await run_until(spare_is_refused);
  const auto ask = [&] { pools.require_obtainable(pools.browsers); };
  EXPECT_EQ(error_of(ask), "no_capacity: exceeded quota");
  holders.make_idle("a");
  EXPECT_EQ(error_of(ask), "none");
  co_await holders.stop();
  EXPECT_THAT(holders.reclaimed, IsEmpty());
}

ASYNC_TEST(Pool, AClusterThatFailsForAnotherReasonRefusesNewWorkThoughASandboxIsIdle) {
  BrokenLauncher launcher;
  launcher.is_mended = true;
  SandboxPools pools(executor, launcher, on_cluster(60));
  Holders holders(pools);
  co_await holders.acquire(pools.browsers, "a");
  holders.make_idle("a");
  launcher.is_mended = false;
  co_await pools.tabs.start(std::stop_token());
  EXPECT_EQ(error_of([&] { pools.require_obtainable(pools.tabs); }), "sandbox_unavailable: no Chromium");
  co_await holders.stop();
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/sandbox/pool.hpp"

#include "support.hpp"

namespace glovebox::gateway {
namespace {

class IdleSandbox final : public Sandbox {
 public:
  explicit IdleSandbox(int& count) : count_(++count) {}

  [[nodiscard]] const std::string& id() const override { return id_; }
  void admit(std::weak_ptr<DoorTenant> /*tenant*/) override {}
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
    co_return std::make_shared<IdleSandbox>(count);
  }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  int quota = 0;
  int count = 0;
};

// Its first launch stands still until the pool stops.
struct StallingLauncher final : Launcher {
  Task<std::shared_ptr<Sandbox>> launch(SandboxKind /*kind*/, StartWatch watch) override {
    co_await sleep_for(seconds(0.001));
    if (++launches > 1) co_return std::make_shared<IdleSandbox>(count);
    watch.on_delay(delay);
    if (!times_out) co_await wait_for_stop(watch.stop);
    throw Error(ErrorCode::kSandboxUnavailable, "not ready in time");
  }
  void on_misconfiguration(std::function<void(const Error&)> /*function*/) override {}

  std::optional<Error> delay;
  bool times_out = false;
  int launches = 0;
  int count = 0;
};

}  // namespace

ASYNC_TEST(Pool, AStuckStartDoesNotHoldUpTheNext) {
  StallingLauncher launcher;
  launcher.delay = Error(ErrorCode::kSandboxUnavailable, "slow");
  SandboxPool pool(executor, launcher, SandboxKind::kTab, {0, 9, "max", 20, true});
  const auto sandbox = co_await pool.acquire(std::stop_token());
  EXPECT_FALSE(pool.problem());
  pool.give_back(sandbox);
  co_await pool.stop();
}

ASYNC_TEST(Pool, AStartThatNeverGotANodeKeepsTheSchedulersReason) {
  StallingLauncher launcher;
  launcher.delay = Error(ErrorCode::kNoCapacity, "0/2 nodes");
  launcher.times_out = true;
  SandboxPool pool(executor, launcher, SandboxKind::kTab, {0, 9, "max", 0.3, true});
  const std::string error = co_await error_of_task(pool.acquire(std::stop_token()));
  EXPECT_EQ(error, "no_capacity: After 0.3 s of waiting: 0/2 nodes");
  co_await pool.stop();
}

ASYNC_TEST(Pool, AWaiterOnAClusterGetsItsReasonOnlyAtTheLimit) {
  QuotaLauncher launcher;
  SandboxPool pool(executor, launcher, SandboxKind::kTab, {0, 9, "max", 0.3, true});
  const std::string error = co_await error_of_task(pool.acquire(std::stop_token()));
  EXPECT_EQ(error, "no_capacity: After 0.3 s of waiting: exceeded quota");
  co_await pool.stop();
}

ASYNC_TEST(Pool, AFullClusterAsksForRoomAsMaxDoes) {
  QuotaLauncher launcher;
  launcher.quota = 2;
  SandboxPool pool(executor, launcher, SandboxKind::kTab, {0, 9, "max", 60, true});
  std::vector<std::shared_ptr<Sandbox>> idle(2);
  for (auto& sandbox : idle) sandbox = co_await pool.acquire(std::stop_token());
  pool.on_shortfall([&] {
    const auto sandbox = idle.back();
    idle.pop_back();
    pool.give_back(sandbox);
  });
  const auto third = co_await pool.acquire(std::stop_token());
  EXPECT_EQ(idle.size(), 1);
  EXPECT_FALSE(pool.problem());
  pool.give_back(third);
  pool.give_back(idle.back());
  co_await pool.stop();
}

}  // namespace glovebox::gateway

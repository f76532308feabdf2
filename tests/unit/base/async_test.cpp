#include <atomic>
#include <latch>

#include "support.hpp"

namespace glovebox {
namespace {

Task<> throw_from_a_handler_and_a_timer(Executor executor, const std::vector<std::string>& escaped) {
  post(executor, [] { throw std::runtime_error("handler"); });
  Timer timer(executor);
  timer.set(Clock::now(), [] { throw std::runtime_error("timer"); });
  {
    const OnExit throwing([] { throw std::runtime_error("scope"); });
  }
  const std::function<bool()> both_escaped = [&escaped] { return escaped.size() == 2; };
  co_await run_until(both_escaped);
}

class BlockingWork : public LoopTest {};

}  // namespace

TEST_F(BlockingWork, OneOwnersLongJobsHoldUpNobodyElse) {
  constexpr int kJobs = 20;
  std::latch release(1);
  std::atomic<int> begun = 0;
  int ended = 0;
  const auto count_end = [](Task<> job, int& count) -> Task<> {
    co_await std::move(job);
    ++count;
  };
  const std::function<void()> block = [&] {
    ++begun;
    release.wait();
  };
  for (int job = 0; job < kJobs; ++job) spawn(executor(), count_end(run_long("ada", block), ended));
  await(run_until([&] { return begun > 0; }));
  await(run_blocking([] {}));
  await(run_long("bob", [] {}));
  EXPECT_EQ(begun, 1);
  release.count_down();
  await(run_until([&] { return ended == kJobs; }));
}

TEST(EventLoop, GoesOnAfterAnExceptionThatIsTaken) {
  std::vector<std::string> escaped;
  run_loop([&escaped](
               Executor executor) { return throw_from_a_handler_and_a_timer(std::move(executor), escaped); },
           [&escaped](const std::exception& problem) { escaped.emplace_back(problem.what()); });
  EXPECT_THAT(escaped, testing::UnorderedElementsAre("handler", "timer"));
}

}  // namespace glovebox

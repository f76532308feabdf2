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

Task<> count_end(Task<> job, int& ended) {
  co_await std::move(job);
  ++ended;
}

// Ends only if the others' work gets a thread while Ada's jobs block. `begun_meanwhile` counts hers.
Task<> work_beside_long_jobs(Executor executor, int& begun_meanwhile) {
  constexpr int kJobs = 20;
  std::latch release(1);
  std::atomic<int> begun = 0;
  int ended = 0;
  const std::function<void()> block = [&] {
    ++begun;
    release.wait();
  };
  const std::function<void()> nothing = [] {};
  const std::function<bool()> one_has_begun = [&] { return begun > 0; };
  const std::function<bool()> all_have_ended = [&] { return ended == kJobs; };
  const std::string other = "bob";
  for (int job = 0; job < kJobs; ++job) spawn(executor, count_end(run_long("ada", block), ended));
  co_await run_until(one_has_begun);
  co_await run_blocking(nothing);
  co_await run_long(other, nothing);
  begun_meanwhile = begun;
  release.count_down();
  co_await run_until(all_have_ended);
}

}  // namespace

TEST(BlockingWork, OneOwnersLongJobsHoldUpNobodyElse) {
  int begun = 0;
  run_loop([&begun](Executor executor) { return work_beside_long_jobs(std::move(executor), begun); });
  EXPECT_EQ(begun, 1);
}

TEST(EventLoop, GoesOnAfterAnExceptionThatIsTaken) {
  std::vector<std::string> escaped;
  run_loop([&escaped](
               Executor executor) { return throw_from_a_handler_and_a_timer(std::move(executor), escaped); },
           [&escaped](const std::exception& problem) { escaped.emplace_back(problem.what()); });
  EXPECT_THAT(escaped, testing::UnorderedElementsAre("handler", "timer"));
}

}  // namespace glovebox

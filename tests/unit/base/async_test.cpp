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

}  // namespace

TEST(EventLoop, GoesOnAfterAnExceptionThatIsTaken) {
  std::vector<std::string> escaped;
  run_loop([&escaped](
               Executor executor) { return throw_from_a_handler_and_a_timer(std::move(executor), escaped); },
           [&escaped](const std::exception& problem) { escaped.emplace_back(problem.what()); });
  EXPECT_THAT(escaped, testing::UnorderedElementsAre("handler", "timer"));
}

}  // namespace glovebox

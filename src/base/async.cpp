#include "glovebox/base/async.hpp"

#include <spdlog/spdlog.h>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>
#include <list>
#include <map>
#include <optional>

namespace glovebox {
namespace asio = boost::asio;

namespace {

// Lives as long as the loop, and is joined before the loop's coroutines are destroyed.
class BlockingPool : public asio::execution_context::service {
 public:
  using key_type = BlockingPool;
  static inline asio::execution_context::id id;

  explicit BlockingPool(asio::execution_context& context) : service(context) {}
  void submit(std::function<void()> work) { asio::post(threads_, std::move(work)); }

  void submit_long(const std::string& owner, std::function<void()> work) {
    std::erase_if(lanes_, [](const auto& entry) { return entry.second.expired(); });
    std::shared_ptr<Lane> lane = lanes_[owner].lock();
    if (!lane) lanes_[owner] = lane = std::make_shared<Lane>(long_threads_.get_executor());
    asio::post(*lane, [lane, work = std::move(work)] { work(); });
  }

 private:
  using Lane = asio::strand<asio::thread_pool::executor_type>;

  void shutdown() override {
    for (asio::thread_pool* pool : {&threads_, &long_threads_}) {
      pool->stop();
      pool->join();
    }
  }

  // Most of this work waits for the disk, so more threads than cores are of use.
  asio::thread_pool threads_{8};
  asio::thread_pool long_threads_{2};
  std::map<std::string, std::weak_ptr<Lane>> lanes_;
};

Task<> run_in_pool(std::function<void()> work, std::optional<std::string> owner) {
  const Executor executor = co_await asio::this_coro::executor;
  const Signal finished;
  std::exception_ptr escaped;
  const std::function<void()> job = [&, executor] {
    try {
      work();
    } catch (...) {
      escaped = std::current_exception();
    }
    glovebox::post(executor, [&finished] { finished.notify(); });
  };
  auto& pool = asio::use_service<BlockingPool>(asio::query(executor, asio::execution::context));
  if (owner) {
    pool.submit_long(*owner, job);
  } else {
    pool.submit(job);
  }
  co_await finished.wait();
  if (escaped) std::rethrow_exception(escaped);
}

struct SideBySide {
  IndexedTask task;
  std::size_t count = 0;
  std::size_t next = 0;
  std::size_t running = 0;
  std::exception_ptr failure;
  Signal ended;
};

Task<> take_indices(std::shared_ptr<SideBySide> work) {
  try {
    while (work->next < work->count && !work->failure) co_await work->task(work->next++);
  } catch (...) {
    if (!work->failure) work->failure = std::current_exception();
  }
  --work->running;
  work->ended.notify();
}

}  // namespace

void run_loop(const std::function<Task<>(Executor)>& main,
              const std::function<void(const std::exception&)>& on_escape) {
  asio::io_context loop(1);
  std::exception_ptr escaped;
  asio::co_spawn(loop, main(loop.get_executor()), [&](std::exception_ptr problem) {
    escaped = std::move(problem);
    loop.stop();
  });
  while (!loop.stopped()) {
    try {
      loop.run();
    } catch (const std::exception& problem) {
      if (!on_escape) throw;
      on_escape(problem);
    }
  }
  if (escaped) std::rethrow_exception(escaped);
}

void spawn(const Executor& executor, Task<> task) {
  asio::co_spawn(executor, std::move(task), [](const std::exception_ptr& escaped) {
    try {
      if (escaped) std::rethrow_exception(escaped);
    } catch (const std::exception& problem) {
      spdlog::error("a background task failed: {}", problem.what());
    }
  });
}

Task<> run_side_by_side(std::size_t count, std::size_t at_once, IndexedTask task) {
  const Executor executor = co_await asio::this_coro::executor;
  const auto work =
      std::make_shared<SideBySide>(SideBySide{std::move(task), count, 0, std::min(count, at_once)});
  for (std::size_t started = 0; started < std::min(count, at_once); ++started)
    spawn(executor, take_indices(work));
  while (work->running > 0) co_await work->ended.wait();
  if (work->failure) std::rethrow_exception(work->failure);
}

void post(const Executor& executor, std::function<void()> function) {
  asio::post(executor, std::move(function));
}

Task<> run_blocking(std::function<void()> work) {
  return run_in_pool(std::move(work), std::nullopt);
}

Task<> run_long(std::string owner, std::function<void()> work) {
  return run_in_pool(std::move(work), std::move(owner));
}

Task<> run_by_size(std::size_t bytes, std::function<void()> work) {
  constexpr std::size_t kOffThreadBytes = std::size_t{32} * 1024;
  if (bytes < kOffThreadBytes) {
    work();
  } else {
    co_await run_blocking(work);
  }
}

Task<bool> sleep_for(Duration duration, std::stop_token stop) {
  const Signal never;
  co_await never.wait(after(duration), stop);
  co_return !stop.stop_requested();
}

Task<> wait_for_stop(std::stop_token stop) {
  const Signal never;
  co_await never.wait(kNever, std::move(stop));
}

Task<int> wait_for_stop_signal() {
  const Executor executor = co_await asio::this_coro::executor;
  asio::signal_set signals(executor, SIGTERM, SIGINT);
  co_return co_await signals.async_wait(asio::use_awaitable);
}

Task<> handle_hang_ups(std::function<void()> function, std::stop_token stop) {
  const Executor executor = co_await asio::this_coro::executor;
  asio::signal_set signals(executor, SIGHUP);
  const std::stop_callback on_stop(stop, [&signals] { signals.cancel(); });
  while (!stop.stop_requested()) {
    boost::system::error_code cancelled;
    co_await signals.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
    if (!stop.stop_requested()) function();
  }
}

OnExit::~OnExit() {
  try {
    function_();
  } catch (const std::exception& problem) {
    spdlog::error("a clean-up failed: {}", problem.what());
  }
}

Task<std::unique_ptr<OnExit>> Mutex::lock() const {
  const auto state = state_;
  while (std::exchange(state->is_locked, true)) co_await state->unlocked.wait();
  co_return std::make_unique<OnExit>([state] {
    state->is_locked = false;
    state->unlocked.notify();
  });
}

struct Signal::Waiters {
  struct Waiter {
    asio::steady_timer timer;
    bool notified = false;
  };
  std::list<Waiter> list;
};

Signal::Signal() : waiters_(std::make_shared<Waiters>()) {}

Task<bool> Signal::wait(Deadline deadline, std::stop_token stop) const {
  return wait_among(waiters_, deadline, std::move(stop));
}

Task<bool> Signal::wait_among(std::shared_ptr<Waiters> waiters, Deadline deadline, std::stop_token stop) {
  // Checked first, so that a stream of notifications cannot keep a loop going past its deadline.
  if (stop.stop_requested() || Clock::now() >= deadline) co_return false;
  const Executor executor = co_await asio::this_coro::executor;
  const auto waiter = waiters->list.insert(waiters->list.end(), {asio::steady_timer(executor, deadline)});
  const OnExit leave([&] { waiters->list.erase(waiter); });
  const std::stop_callback on_stop(stop, [&] { waiter->timer.cancel(); });
  boost::system::error_code cancelled;
  co_await waiter->timer.async_wait(asio::redirect_error(asio::use_awaitable, cancelled));
  co_return waiter->notified;
}

void Signal::notify() const {
  for (auto& waiter : waiters_->list) {
    if (!std::exchange(waiter.notified, true)) waiter.timer.cancel();
  }
}

struct Timer::State {
  explicit State(const Executor& executor) : timer(executor) {}

  asio::steady_timer timer;
  // An expiry that is already queued cannot be cancelled, so it is recognised by its number.
  std::uint64_t setting = 0;
};

Timer::Timer(const Executor& executor) : state_(std::make_shared<State>(executor)) {}

Timer::~Timer() = default;

void Timer::set(Deadline deadline, std::function<void()> function) {
  cancel();
  if (deadline == kNever) return;
  state_->timer.expires_at(deadline);
  state_->timer.async_wait([weak = std::weak_ptr(state_), setting = state_->setting,
                            function = std::move(function)](const boost::system::error_code&) {
    const auto state = weak.lock();
    if (state && state->setting == setting) function();
  });
}

void Timer::cancel() {
  ++state_->setting;
  state_->timer.cancel();
}

}  // namespace glovebox

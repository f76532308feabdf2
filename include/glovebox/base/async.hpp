#pragma once

#include <utility>  // Boost 1.81's awaitable.hpp needs it first

#include <boost/asio/awaitable.hpp>
#include <functional>
#include <memory>
#include <stop_token>

#include "glovebox/base/time.hpp"

// Each program runs all its coroutines on one thread, so state that they share needs no locks.
// Waits end by deadline or by std::stop_token.
//
// g++ 12 miscompiles aggregates, braced lists, capturing lambdas and ?: inside a co_await expression.
// Name such an argument on a line of its own, and pass the name.
namespace glovebox {

// A coroutine. It starts when it is awaited or spawned, and its exception reaches whoever awaits it.
template <typename T = void>
using Task = boost::asio::awaitable<T>;
using Executor = boost::asio::any_io_executor;

// Runs an event loop on this thread until `main` ends, and rethrows what it threw. An exception that escapes
// a posted function or a timer ends the loop too, unless there is an `on_escape` to take it.
void run_loop(const std::function<Task<>(Executor)>& main,
              const std::function<void(const std::exception&)>& on_escape = nullptr);

// Starts a task that nobody awaits, and runs it up to its first wait. An exception that escapes is logged.
void spawn(const Executor& executor, Task<> task);

// Runs the task for each index below `count`, so many at once. After a failure it starts no more, waits for
// those under way, and throws the first.
using IndexedTask = std::function<Task<>(std::size_t index)>;
Task<> run_side_by_side(std::size_t count, std::size_t at_once, IndexedTask task);

// Runs the function on the loop's thread. Any thread may call this.
void post(const Executor& executor, std::function<void()> function);

// Runs blocking work on another thread, and rethrows what it threw.
Task<> run_blocking(std::function<void()> work);

// The same for work that may take seconds. It has threads of its own, and an owner's jobs run one at a time.
Task<> run_long(std::string owner, std::function<void()> work);

// Runs work on so many bytes of JSON, on another thread if that is enough to hold up the event loop.
Task<> run_by_size(std::size_t bytes, std::function<void()> work);

// False if it was stopped early.
Task<bool> sleep_for(Duration duration, std::stop_token stop = {});

Task<> wait_for_stop(std::stop_token stop);

// Waits for the next SIGTERM or SIGINT, and returns its number.
Task<int> wait_for_stop_signal();

// Calls the function at each SIGHUP, until the stop.
Task<> handle_hang_ups(std::function<void()> function, std::stop_token stop);

// A condition variable for coroutines: `while (!ready && co_await signal.wait(deadline)) {}`.
class Signal {
 public:
  Signal();

  // True after a notify(); false at the deadline or on a stop. The Signal may be destroyed meanwhile.
  [[nodiscard]] Task<bool> wait(Deadline deadline = kNever, std::stop_token stop = {}) const;
  void notify() const;

 private:
  struct Waiters;
  static Task<bool> wait_among(std::shared_ptr<Waiters> waiters, Deadline deadline, std::stop_token stop);

  std::shared_ptr<Waiters> waiters_;
};

// Calls a function later, unless it is first cancelled, set again or destroyed.
class Timer {
 public:
  explicit Timer(const Executor& executor);
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer();

  void set(Deadline deadline, std::function<void()> function);
  void cancel();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Runs a function on every way out of a scope. An exception that escapes it is logged.
class OnExit {
 public:
  explicit OnExit(std::function<void()> function) : function_(std::move(function)) {}
  OnExit(const OnExit&) = delete;
  OnExit& operator=(const OnExit&) = delete;
  ~OnExit();

 private:
  std::function<void()> function_;
};

// Lets one coroutine at a time do work that waits. It is held for as long as the result of lock() is.
class Mutex {
 public:
  [[nodiscard]] Task<std::unique_ptr<OnExit>> lock() const;

 private:
  struct State {
    bool is_locked = false;
    Signal unlocked;
  };

  std::shared_ptr<State> state_ = std::make_shared<State>();
};

}  // namespace glovebox

#pragma once

#include <functional>

#include "glovebox/base/async.hpp"

namespace glovebox::gateway {

// A timer that knows whether it is running. It has stopped by the time that its function is called.
class Countdown {
 public:
  Countdown(const Executor& executor, std::function<void()> at_end)
      : timer_(executor), at_end_(std::move(at_end)) {}

  void restart(Duration length) {
    is_running_ = true;
    timer_.set(after(length), [this] {
      is_running_ = false;
      at_end_();
    });
  }

  // One that is running already keeps its deadline.
  void start(Duration length) {
    if (!is_running_) restart(length);
  }

  void cancel() {
    if (std::exchange(is_running_, false)) timer_.cancel();
  }

  [[nodiscard]] bool is_running() const { return is_running_; }

 private:
  Timer timer_;
  std::function<void()> at_end_;
  bool is_running_ = false;
};

}  // namespace glovebox::gateway

#pragma once

#include <memory>
#include <stop_token>

#include "agent/browser/chromium/devtools.hpp"

namespace glovebox::agent {

// Holds an idle Chromium to a small share of a core, by stopping its renderers for moments at a time. That
// works on any kind of work, a busy loop too, and pages still run often enough to keep their connections.
// Pages that stay within the share are never stopped.
class IdleThrottle {
 public:
  IdleThrottle(Executor executor, std::shared_ptr<DevTools> devtools)
      : executor_(std::move(executor)), devtools_(std::move(devtools)) {}
  IdleThrottle(const IdleThrottle&) = delete;
  IdleThrottle& operator=(const IdleThrottle&) = delete;
  ~IdleThrottle() { woken_.request_stop(); }

  // With false, every renderer runs again before this returns.
  void set_idle(bool is_idle);

 private:
  Executor executor_;
  std::shared_ptr<DevTools> devtools_;
  bool is_idle_ = false;
  std::stop_source woken_;
};

}  // namespace glovebox::agent

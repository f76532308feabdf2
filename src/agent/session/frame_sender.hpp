#pragma once

#include <functional>

#include "glovebox/agent/browser/screen.hpp"

namespace glovebox::agent {

// While somebody watches, sends each change of the page's address, title and dialog, and one frame for each
// that the gateway asks for.
class FrameSender {
 public:
  FrameSender(Executor executor, Screen* screen, std::function<void(door::from_agent::Live)> send)
      : executor_(std::move(executor)), screen_(screen), send_(std::move(send)) {}

  void ask_for_frame();
  void stop();
  [[nodiscard]] bool is_watched() const { return is_watched_; }

 private:
  Task<> run();

  Executor executor_;
  Screen* screen_;
  std::function<void(door::from_agent::Live)> send_;
  bool is_running_ = false;
  bool is_watched_ = false;
  bool wants_frame_ = false;
  std::optional<door::from_agent::Page> page_;  // as it was last sent
  std::string last_frame_;
};

}  // namespace glovebox::agent

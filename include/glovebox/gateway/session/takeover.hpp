#pragma once

#include <algorithm>
#include <chrono>

#include "glovebox/base/time.hpp"

namespace glovebox::gateway {

// A person's hold on a session's browser. It ends when they have left it alone for `patience`, and after
// kLongest in any case.
class Takeover {
 public:
  static constexpr auto kLongest = std::chrono::hours(1);

  Takeover(Deadline now, Duration patience) : began_(now), last_input_(now), patience_(patience) {}

  void note_input(Deadline now) { last_input_ = now; }
  [[nodiscard]] Deadline ends() const { return std::min(began_ + kLongest, last_input_ + patience_); }

 private:
  Deadline began_;
  Deadline last_input_;
  Duration patience_;
};

}  // namespace glovebox::gateway

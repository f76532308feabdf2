#pragma once

#include <algorithm>
#include <memory>

#include "glovebox/base/time.hpp"

namespace glovebox::gateway {

// Each piece of a reply that is passed on costs a wake-up of its agent, a commit and a write to each reader.
// So while many replies stream, each is passed on only at its beat, and what came since the last goes as one
// piece. Replies share a few beats, so that their pieces share commits too.
class Pacer {
 public:
  static constexpr int kBusyStreams = 16;
  static constexpr auto kPeriod = std::chrono::milliseconds(60);
  static constexpr int kMostBeatsInPeriod = 4;
  static constexpr int kStreamsInBeat = 50;
  // The period grows by a step for so many streams, so that their pieces cannot use up the event loop.
  static constexpr int kStreamsInStep = 150;
  static constexpr auto kStep = std::chrono::milliseconds(20);

  // Counts one more stream for as long as it lives. `streams` is shared by all.
  explicit Pacer(std::shared_ptr<int> streams) : streams_(std::move(streams)), number_(++*streams_) {}
  Pacer(const Pacer&) = delete;
  Pacer& operator=(const Pacer&) = delete;
  ~Pacer() { --*streams_; }

  // Zero unless the gateway is busy.
  [[nodiscard]] Duration wait_from(Deadline now) const {
    if (*streams_ < kBusyStreams) return {};
    const Duration period = kPeriod + kStep * (*streams_ / kStreamsInStep);
    const int beats = std::min(kMostBeatsInPeriod, *streams_ / kStreamsInBeat + 1);
    return period - (now.time_since_epoch() + period * (number_ % beats) / beats) % period;
  }

 private:
  std::shared_ptr<int> streams_;
  int number_;
};

}  // namespace glovebox::gateway

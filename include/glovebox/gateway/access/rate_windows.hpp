#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>

#include "glovebox/base/time.hpp"

namespace glovebox::gateway {

// Counts events by name, exactly, over any 60 seconds.
class RateWindows {
 public:
  // How long until one more fits, or nothing if it fits now. A limit of 0 is none.
  std::optional<Duration> wait_for_room(const std::string& name, int limit, Deadline now);
  // How long until `part` has had fewer than `whole` has left, or nothing if that is so now. What is counted
  // for `part` must be counted for `whole` too.
  [[nodiscard]] std::optional<Duration> wait_for_share(const std::string& part, const std::string& whole,
                                                       int limit, Deadline now) const;
  void count(const std::string& name, Deadline now);
  [[nodiscard]] std::size_t size() const { return times_.size(); }

 private:
  std::map<std::string, std::deque<Deadline>> times_;
  Deadline next_sweep_;
};

}  // namespace glovebox::gateway

#include "glovebox/gateway/access/rate_windows.hpp"

#include <algorithm>

namespace glovebox::gateway {
namespace {

constexpr auto kWindow = std::chrono::minutes(1);

}  // namespace

std::optional<Duration> RateWindows::wait_for_room(const std::string& name, int limit, Deadline now) {
  const auto found = times_.find(name);
  if (limit == 0 || found == times_.end() || std::ssize(found->second) < limit) return std::nullopt;
  const Duration wait = *(found->second.end() - limit) + kWindow - now;
  return wait > Duration::zero() ? std::optional(wait) : std::nullopt;
}

std::optional<Duration> RateWindows::wait_for_share(const std::string& part, const std::string& whole,
                                                    int limit, Deadline now) const {
  const auto own = times_.find(part);
  const auto all = times_.find(whole);
  if (limit == 0 || own == times_.end() || all == times_.end()) return std::nullopt;
  const auto is_spent_after = [&](Deadline start) {
    const auto count_in = [start](const std::deque<Deadline>& times) {
      return times.end() - std::ranges::upper_bound(times, start);
    };
    return count_in(own->second) + count_in(all->second) >= limit;
  };
  if (!is_spent_after(now - kWindow)) return std::nullopt;
  const auto last_to_leave = std::ranges::partition_point(all->second, is_spent_after);
  return last_to_leave == all->second.end() ? kWindow : *last_to_leave + kWindow - now;
}

void RateWindows::count(const std::string& name, Deadline now) {
  if (now >= next_sweep_) {
    std::erase_if(times_, [now](const auto& entry) { return entry.second.back() + kWindow <= now; });
    next_sweep_ = now + kWindow / 6;
  }
  std::deque<Deadline>& times = times_[name];
  while (!times.empty() && times.front() + kWindow <= now) times.pop_front();
  times.push_back(now);
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/access/rate_windows.hpp"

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

#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace glovebox {

// Waits use a monotonic clock, so that a change of the system's time moves no deadline.
using Clock = std::chrono::steady_clock;
using Duration = Clock::duration;
using Deadline = Clock::time_point;

inline constexpr Deadline kNever = Deadline::max();

inline Duration seconds(double count) {
  return std::chrono::duration_cast<Duration>(std::chrono::duration<double>(count));
}

inline double to_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

inline Deadline after(Duration duration) {
  return Clock::now() + duration;
}

// Wall-clock time, in milliseconds since 1970.
std::int64_t now_ms();
std::string to_rfc3339(std::int64_t unix_ms);
// Returns nothing for a malformed time, or one outside the years 1970 to 9999.
std::optional<std::int64_t> parse_rfc3339(std::string_view text);

}  // namespace glovebox

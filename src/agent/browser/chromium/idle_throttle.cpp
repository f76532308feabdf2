#include "agent/browser/chromium/idle_throttle.hpp"

#include <algorithm>
#include <csignal>
#include <vector>

namespace glovebox::agent {
namespace {

constexpr double kIdleShareOfCore = 0.05;
// In seconds of CPU: what pages may use at once, and what they may owe. The debt bounds a stop at 2 s.
constexpr double kMostCredit = 1.5;
constexpr double kMostDebt = 0.1;
constexpr double kShortestRunSeconds = 0.1;
// So that calls in quick succession pay for no measuring.
constexpr auto kIdleDelay = std::chrono::milliseconds(500);

struct CpuReading {
  Deadline time;
  double cpu_s = 0;  // of all Chromium's processes, as the browser's own draws what a renderer animates
  std::vector<pid_t> renderers;
};

Task<CpuReading> read_cpu(DevTools& devtools) {
  const auto asked = devtools.send(DevTools::kBrowser, "SystemInfo.getProcessInfo");
  const Json answer = co_await devtools.wait(asked);
  CpuReading reading{.time = Clock::now()};
  for (const Json& process : member(answer, "processInfo")) {
    reading.cpu_s += process.value("cpuTime", 0.0);
    const auto pid = static_cast<pid_t>(integer_member(process, "id"));
    if (member(process, "type") == "renderer" && pid > 1) reading.renderers.push_back(pid);
  }
  co_return reading;
}

Task<> stop_for(std::vector<pid_t> processes, Duration pause, std::stop_token woken) {
  const auto signal_all = [&processes](int signal) {
    for (const pid_t pid : processes) ::kill(pid, signal);
  };
  signal_all(SIGSTOP);
  const std::stop_callback at_once(woken, [&signal_all] { signal_all(SIGCONT); });
  const bool is_over = co_await sleep_for(pause, woken);
  if (is_over) signal_all(SIGCONT);
}

// A token bucket: the share fills it, and the CPU that Chromium uses empties it.
Task<> throttle_until_woken(std::shared_ptr<DevTools> devtools, std::stop_token woken) {
  co_await sleep_for(kIdleDelay, woken);
  double credit = kMostCredit;
  std::optional<CpuReading> last;
  while (!woken.stop_requested()) {
    try {
      const CpuReading now = co_await read_cpu(*devtools);
      if (last) {
        credit +=
            kIdleShareOfCore * to_seconds(now.time - last->time) - std::max(0.0, now.cpu_s - last->cpu_s);
        credit = std::clamp(credit, -kMostDebt, kMostCredit);
      }
      last = now;
      if (credit < 0 && !woken.stop_requested())
        co_await stop_for(now.renderers, seconds(-credit / kIdleShareOfCore), woken);
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kBrowserLost) co_return;
    }
    const double run_s = std::max(credit, kShortestRunSeconds);
    co_await sleep_for(seconds(run_s), woken);
  }
}

}  // namespace

void IdleThrottle::set_idle(bool is_idle) {
  if (std::exchange(is_idle_, is_idle) == is_idle) return;
  std::exchange(woken_, std::stop_source()).request_stop();
  if (is_idle) spawn(executor_, throttle_until_woken(devtools_, woken_.get_token()));
}

}  // namespace glovebox::agent

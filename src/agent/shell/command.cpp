#include "glovebox/agent/shell/command.hpp"

#include <unistd.h>

#include <boost/asio/this_coro.hpp>

#include "glovebox/base/cgroup_counters.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/pipe.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/protocol/door.hpp"
#include "limits.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxStreamBytes = std::size_t{64} * 1024;
constexpr auto kLimitCheckInterval = std::chrono::milliseconds(250);

// Bash reads this first, which spares a second program. The score makes the kernel choose a command, and not
// the agent, when memory runs out.
constexpr std::string_view kPrelude = R"(exec 3<&-; { echo 1000 >/proc/self/oom_score_adj; } 2>/dev/null
cd -- "$START_IN" || exit; unset BASH_ENV START_IN OLDPWD)";

// The start of a stream. The rest is read and dropped, so that no writer blocks or gets SIGPIPE, not even
// one that outlives the command.
struct Capture {
  explicit Capture(const Executor& executor) : pipe(executor) {}

  bool take_waiting() {
    const auto bytes = pipe.read_now();
    if (!bytes || is_over) return bytes.has_value();
    truncated |= text.size() + bytes->size() > kMaxStreamBytes;
    text.append(*bytes, 0, kMaxStreamBytes - text.size());
    return true;
  }

  std::string finish() {
    take_waiting();
    is_over = true;
    if (const auto broken = find_invalid_utf8(text); truncated && broken && *broken + 4 > text.size())
      text.resize(*broken);
    return std::exchange(text, {});
  }

  net::Pipe pipe;
  std::string text;
  bool truncated = false;
  bool is_over = false;
};

Task<> fill_capture(std::shared_ptr<Capture> capture) {
  while (capture->take_waiting()) co_await capture->pipe.wait_until_readable();
}

bool forks_were_refused() {
  static std::int64_t seen = 0;
  const std::int64_t now = count_refused_forks();
  return std::exchange(seen, now) != now;
}

struct Ending {
  bool timed_out = false;
  bool stopped = false;
  bool had_too_many_processes = false;
};

Task<> supervise(std::shared_ptr<net::Process> process, std::shared_ptr<Ending> ending, Deadline deadline,
                 std::stop_token over) {
  for (;;) {
    co_await sleep_for(std::min<Duration>(kLimitCheckInterval, deadline - Clock::now()), over);
    if (over.stop_requested()) co_return;
    ending->timed_out = Clock::now() >= deadline;
    if (ending->timed_out) break;
    ending->had_too_many_processes = end_runaway_processes();
    if (ending->had_too_many_processes) break;
  }
  process->kill_group();
}

std::string folder_for(const door::shell::Command& order) {
  const std::filesystem::path folder = std::filesystem::path(door::kWorkspaceInSandbox) / order.cwd;
  if (::access((folder / ".").c_str(), X_OK) != 0)
    throw errno_error("Nothing was run, as \"cwd\" " + quote(folder.string()) + " cannot be entered");
  return folder.string();
}

std::optional<door::shell::Limit> limit_that_was_hit(const Ending& ending, std::int64_t memory_kills_before,
                                                     const std::string& errors) {
  using enum door::shell::Limit;
  if (ending.had_too_many_processes) return kProcesses;
  if (count_memory_kills() > memory_kills_before) return kMemory;
  // A program that hit a full disk may delete its partial output, so free space does not rule that out.
  const bool complained = errors.find("No space left on device") != std::string::npos;
  if (complained || is_full(door::kWorkspaceInSandbox) || is_full("/tmp")) return kDisk;
  return std::nullopt;
}

}  // namespace

bool end_runaway_processes() {
  if ((!has_other_processes() || can_fork()) && !forks_were_refused()) return false;
  kill_other_processes();
  forks_were_refused();
  return true;
}

Task<door::shell::CommandResult> run_shell_command(door::shell::Command order,
                                                   std::vector<std::string> environment,
                                                   std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const std::int64_t memory_kills = count_memory_kills();
  const auto output = std::make_shared<Capture>(executor);
  const auto errors = std::make_shared<Capture>(executor);
  std::shared_ptr<net::Process> process;
  {
    const Descriptor output_writer = output->pipe.take_writer();
    const Descriptor error_writer = errors->pipe.take_writer();
    const Descriptor prelude = memory_file(kPrelude);
    environment.insert(environment.end(), {"BASH_ENV=/proc/self/fd/3", "START_IN=" + folder_for(order)});
    const net::ProcessOptions options{
        .program = "/bin/bash",
        .arguments = {"-c", "--", order.command},
        .environment = std::move(environment),
        .descriptors = {-1, output_writer.get(), error_writer.get(), prelude.get()}};
    process = std::make_shared<net::Process>(executor, options);
  }
  spawn(executor, fill_capture(output));
  spawn(executor, fill_capture(errors));

  const auto ending = std::make_shared<Ending>();
  const std::stop_source over;
  const Deadline deadline = after(seconds(order.timeout_s));
  spawn(executor, supervise(process, ending, deadline, over.get_token()));
  const std::stop_callback on_stop(stop, [&] {
    ending->stopped = true;
    process->kill_group();
  });
  co_await process->wait();
  over.request_stop();
  if (forks_were_refused() && !std::exchange(ending->had_too_many_processes, true)) {
    kill_other_processes();
    forks_were_refused();
  }

  const net::Process::Exit exit = process->exit();
  door::shell::CommandResult result{.timed_out = ending->timed_out && exit.was_signalled,
                                    .stopped = ending->stopped && exit.was_signalled};
  (exit.was_signalled ? result.signal : result.exit_code) = exit.number;
  result.stdout_ = output->finish();
  result.stdout_truncated = output->truncated;
  result.stderr_ = errors->finish();
  result.stderr_truncated = errors->truncated;
  result.limit = limit_that_was_hit(*ending, memory_kills, result.stderr_);
  co_return result;
}

}  // namespace glovebox::agent

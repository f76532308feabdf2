#include "job.hpp"

#include <boost/asio/this_coro.hpp>

#include "glovebox/agent/shell/command.hpp"
#include "glovebox/base/cgroup_counters.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/net/pipe.hpp"
#include "glovebox/protocol/door.hpp"
#include "limits.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxStreamBytes = std::size_t{64} * 1024;
constexpr auto kLimitCheckInterval = std::chrono::milliseconds(250);
constexpr auto kTimeToSayWhere = std::chrono::milliseconds(200);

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

Task<> supervise(std::shared_ptr<net::Process> process, std::shared_ptr<Ending> ending,
                 std::shared_ptr<JobClock> clock, bool is_script, std::stop_token over) {
  while (!ending->timed_out && !ending->had_too_many_processes) {
    const Deadline limit = clock->is_held ? kNever : clock->deadline;
    co_await clock->changed.wait(std::min(after(kLimitCheckInterval), limit), over);
    if (over.stop_requested()) co_return;
    ending->timed_out = !clock->is_held && Clock::now() >= clock->deadline;
    ending->had_too_many_processes = !ending->timed_out && end_runaway_processes();
  }
  if (is_script) {
    process->terminate();
    co_await sleep_for(kTimeToSayWhere, over);
  }
  process->kill_group();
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

Task<door::shell::CommandResult> run_job(Job job, std::stop_token stop) {
  const Executor executor = co_await boost::asio::this_coro::executor;
  const std::int64_t memory_kills = count_memory_kills();
  const auto output = std::make_shared<Capture>(executor);
  const auto errors = std::make_shared<Capture>(executor);
  std::shared_ptr<net::Process> process;
  {
    const Descriptor output_writer = output->pipe.take_writer();
    const Descriptor error_writer = errors->pipe.take_writer();
    job.process.descriptors = {-1, output_writer.get(),
                               job.is_script ? output_writer.get() : error_writer.get()};
    for (const Descriptor& input : job.inputs) job.process.descriptors.push_back(input.get());
    process = std::make_shared<net::Process>(executor, job.process);
    job.inputs.clear();
  }
  spawn(executor, fill_capture(output));
  spawn(executor, fill_capture(errors));

  const auto ending = std::make_shared<Ending>();
  const std::stop_source over;
  spawn(executor, supervise(process, ending, job.clock, job.is_script, over.get_token()));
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

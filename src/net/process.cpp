#include "glovebox/net/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <csignal>

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::net {
namespace {

std::vector<char*> to_pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers(texts.size() + 1);
  std::ranges::transform(texts, pointers.begin(), [](std::string& text) { return text.data(); });
  return pointers;
}

// A copy numbered `least` or higher, which the child's dup2 calls cannot overwrite.
Descriptor copy_above(int descriptor, std::size_t least) {
  Descriptor copy(::fcntl(descriptor, F_DUPFD_CLOEXEC, static_cast<int>(least)));
  if (copy.get() < 0) throw errno_error("Cannot copy a descriptor");
  return copy;
}

// Runs between fork and exec, perhaps in the parent's memory, so it makes system calls only. Any failed
// step prevents the launch.
bool prepare_child(const ProcessOptions& options, const std::vector<Descriptor>& inherited) {
  for (const int cgroup : options.cgroups) {
    if (::write(cgroup, "0", 1) != 1) return false;
  }
  int number = 0;
  for (const Descriptor& descriptor : inherited) {
    if (::dup2(descriptor.get(), number++) < 0) return false;
  }
  if (::close_range(number, ~0U, CLOSE_RANGE_CLOEXEC) != 0) {  // before Linux 5.11
    rlimit files{};
    ::getrlimit(RLIMIT_NOFILE, &files);
    for (; static_cast<rlim_t>(number) < files.rlim_cur; ++number) ::fcntl(number, F_SETFD, FD_CLOEXEC);
  }
  // In its own session the child gets no Ctrl-C from the terminal, so the parent can stop children in order.
  if (::setsid() < 0 || ::signal(SIGPIPE, SIG_DFL) == SIG_ERR || ::chdir("/") != 0) return false;
  if (!options.run_as) return true;
  const uid_t id = *options.run_as;
  return ::syscall(SYS_setgroups, 0, nullptr) == 0 && ::syscall(SYS_setresgid, id, id, id) == 0 &&
         ::syscall(SYS_setresuid, id, id, id) == 0;
}

// posix_spawn can neither change user nor join a cgroup.
pid_t fork_and_exec(const ProcessOptions& options) {
  std::vector<std::string> arguments = options.arguments;
  arguments.insert(arguments.begin(), options.program);
  std::vector<std::string> environment = options.environment;
  const std::vector<char*> argv = to_pointers(arguments);
  const std::vector<char*> envp = to_pointers(environment);

  std::vector<int> wanted = options.descriptors;
  wanted.resize(std::max<std::size_t>(wanted.size(), 3), -1);
  const Descriptor null = open_file("/dev/null", O_RDWR);
  std::vector<Descriptor> inherited;
  inherited.reserve(wanted.size());
  for (const int number : wanted)
    inherited.push_back(copy_above(number < 0 ? null.get() : number, wanted.size()));

  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) throw errno_error("Cannot make a pipe");
  const Descriptor failure_reader(ends[0]);
  Descriptor failure_writer = copy_above(Descriptor(ends[1]).get(), wanted.size());

  // vfork spares the copy of the page tables, but another user or cgroup must not share this memory.
  // NOLINTNEXTLINE(bugprone-unsafe-functions): the parent waits for the exec either way.
  const pid_t pid = options.run_as || !options.cgroups.empty() ? ::fork() : ::vfork();
  if (pid < 0) throw errno_error("Cannot start " + options.program);
  if (pid == 0) {
    if (prepare_child(options, inherited)) ::execve(argv[0], argv.data(), envp.data());
    const int cause = errno;
    std::ignore = ::write(failure_writer.get(), &cause, sizeof cause);
    ::_exit(127);
  }
  failure_writer = Descriptor();
  int cause = 0;
  if (TEMP_FAILURE_RETRY(::read(failure_reader.get(), &cause, sizeof cause)) > 0) {
    ::waitpid(pid, nullptr, 0);
    errno = cause;
    throw errno_error("Cannot start " + options.program);
  }
  return pid;
}

}  // namespace

struct Process::State {
  State(const Executor& executor, pid_t child) : pid(child), exit_watch(executor) {}

  void reap() {
    if (!ending.empty()) return;
    TEMP_FAILURE_RETRY(::waitpid(pid, &status, 0));
    ending = WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                               : fmt::format("was killed by signal {}", WTERMSIG(status));
  }

  pid_t pid;
  int status = 0;
  boost::asio::posix::stream_descriptor exit_watch;
  std::string ending;
};

Process::Process(const Executor& executor, const ProcessOptions& options)
    : state_(std::make_shared<State>(executor, fork_and_exec(options))) {
  const auto watch = static_cast<int>(::syscall(SYS_pidfd_open, state_->pid, 0));
  if (watch < 0) {
    const int cause = errno;
    kill();
    state_->reap();
    errno = cause;
    throw errno_error("Cannot watch a child process (this needs Linux 5.3 or later)");
  }
  state_->exit_watch.assign(watch);
}

Process::~Process() {
  kill();
  state_->reap();
}

Task<std::string> Process::wait() const {
  const auto state = state_;
  if (state->ending.empty()) {
    co_await state->exit_watch.async_wait(boost::asio::posix::stream_descriptor::wait_read,
                                          boost::asio::use_awaitable);
    state->reap();
  }
  co_return state->ending;
}

Process::Exit Process::exit() const {
  const int status = state_->status;
  return WIFEXITED(status) ? Exit{false, WEXITSTATUS(status)} : Exit{true, WTERMSIG(status)};
}

void Process::kill_group() const {
  if (state_->ending.empty()) ::kill(-state_->pid, SIGKILL);
}

void Process::terminate() const {
  if (state_->ending.empty()) ::kill(state_->pid, SIGTERM);
}

void Process::kill() const {
  if (state_->ending.empty()) ::kill(state_->pid, SIGKILL);
}

}  // namespace glovebox::net

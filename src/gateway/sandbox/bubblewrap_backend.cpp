#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "bubblewrap_command.hpp"
#include "cgroups.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/sandbox/backend.hpp"
#include "glovebox/net/process.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/engines.hpp"
#include "isolation.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

constexpr auto kExitLimit = std::chrono::seconds(5);

fs::path find_bubblewrap() {
  for (const char* path : {"/usr/bin/bwrap", "/usr/local/bin/bwrap"}) {
    if (::access(path, X_OK) == 0) return path;
  }
  throw Error(ErrorCode::kIoError, "bwrap is not installed. Install the package bubblewrap.");
}

fs::path existing_program(const fs::path& path, std::string_view cure) {
  if (::access(path.c_str(), X_OK) != 0)
    throw Error(ErrorCode::kIoError, fmt::format("{} is missing. {}", path.string(), cure));
  return fs::canonical(path);
}

// From Linux 5.14, RLIMIT_NPROC counts a user namespace's processes and not all of the user's.
bool process_limit_is_per_sandbox() {
  utsname kernel{};
  ::uname(&kernel);
  return ::strverscmp(kernel.release, "5.14") >= 0;
}

class BubblewrapInstance final : public Instance {
 public:
  BubblewrapInstance(const Executor& executor, net::ProcessOptions options, std::string id,
                     const Cgroups& cgroups, const SandboxConfig& config)
      : id_(std::move(id)), cgroups_(cgroups), config_(config) {
    auto [output, child_output] = net::socket_pair(executor);
    options.descriptors[STDOUT_FILENO] = options.descriptors[STDERR_FILENO] = child_output.get();
    state_ = std::make_shared<State>(executor, options);
    spawn(executor, follow(state_, output));
  }

  Task<Ending> wait(std::stop_token stop) override {
    if (state_->cause.empty()) co_await state_->ended.wait(kNever, std::move(stop));
    Ending ending{state_->cause, cure_for_bubblewrap(state_->output, "/proc/sys")};
    if (cgroups_.ran_out_of_memory(id_)) ending.cause = out_of_memory(config_);
    co_return ending;
  }

  Task<std::string> output() override { co_return state_->output; }

  Task<> destroy() override {
    const Deadline deadline = after(kExitLimit);
    // The whole group, because bwrap's child waits for ever if bwrap dies just after making it.
    state_->process.kill_group();
    if (state_->cause.empty()) co_await state_->ended.wait(deadline);
    while (!cgroups_.remove(id_) && Clock::now() < deadline) co_await sleep_for(seconds(0.005));
  }

 private:
  struct State {
    State(const Executor& executor, const net::ProcessOptions& options) : process(executor, options) {}

    net::Process process;
    std::string output;
    std::string cause;
    Signal ended;
  };

  // The output ends when the last process in the sandbox has gone.
  static Task<> follow(std::shared_ptr<State> state, net::Socket output) {
    for (;;) {
      const std::string bytes = co_await output.read();
      if (bytes.empty()) break;
      state->output += bytes;
      keep_end_of(state->output);
    }
    const std::string cause = co_await state->process.wait();
    // bwrap passes on its child's signal as a shell does.
    constexpr std::string_view kExited = "exited with status ";
    const auto status = cause.starts_with(kExited) ? parse_count(cause.substr(kExited.size())) : std::nullopt;
    state->cause = status ? describe_exit_status(*status) : cause;
    state->ended.notify();
  }

  std::string id_;
  const Cgroups& cgroups_;
  const SandboxConfig& config_;
  std::shared_ptr<State> state_;
};

Cgroups cgroups_of(const std::string& instance_id) {
  return {"/sys/fs/cgroup", read_file("/proc/self/cgroup"), "glovebox-" + instance_id + "-"};
}

fs::path doors_of_root(const std::string& instance_id) {
  return "/run/glovebox-" + instance_id;
}

Task<> empty_cgroups(Cgroups cgroups) {
  const Deadline deadline = after(kExitLimit);
  while (!cgroups.sweep() && Clock::now() < deadline) co_await sleep_for(seconds(0.005));
}

class BubblewrapBackend final : public Backend {
 public:
  BubblewrapBackend(Executor executor, SandboxConfig config, const DataFolder& data)
      : executor_(std::move(executor)),
        config_(std::move(config)),
        cgroups_(cgroups_of(data.instance_id())),
        // bwrap must walk to a door as the user that it runs as, who cannot enter root's data folder.
        doors_(is_root_ ? doors_of_root(data.instance_id()) : data.path() / "doors") {}

  ~BubblewrapBackend() override { ::rmdir(doors_.c_str()); }

  [[nodiscard]] std::string name() const override { return "bubblewrap"; }

  [[nodiscard]] std::vector<std::string> missing_limits() const override {
    std::vector<std::string> missing;
    for (const std::string controller : {"memory", "cpu", "pids"}) {
      if (cgroups_.can_limit(controller) || (controller == "pids" && process_limit_is_per_sandbox()))
        continue;
      missing.push_back(controller +
                        ", as this user cannot make such a cgroup. Delegate one to it, or use Docker.");
    }
    return missing;
  }

  // A sandbox dies with its gateway, though not at once. One that was just starting may hang instead.
  Task<DoorSite> prepare(StartWatch /*watch*/) override {
    bubblewrap_ = find_bubblewrap();
    config_.chromium = existing_program(
        config_.chromium, "Install the package chromium-headless-shell, or set [sandbox] chromium.");
    // It may be missing: the agent says so when a session needs it.
    config_.full_chromium = fs::weakly_canonical(fs::absolute(config_.full_chromium));
    const fs::path beside = fs::read_symlink("/proc/self/exe").parent_path();
    const fs::path home = fs::exists(beside / "glovebox-agent") ? beside : beside / "../libexec/glovebox";
    if (config_.agent.empty()) config_.agent = home.lexically_normal() / "glovebox-agent";
    for (const auto& [engine, program] : kEngines) {
      fs::path& path = config_.engine_programs[engine];
      if (program && path.empty()) path = home.lexically_normal() / program->file;
    }
    config_.agent = existing_program(config_.agent, "Build it, or set [sandbox] agent.");
    for (const SandboxKind kind : {SandboxKind::kBrowser, SandboxKind::kTab, SandboxKind::kShell})
      seccomp_[kind] = seccomp_program(seccomp_profile(kind));
    co_await empty_cgroups(cgroups_);
    make_private_folder(doors_);
    if (is_root_ && (::chown(doors_.c_str(), 0, kAgentUser) != 0 || ::chmod(doors_.c_str(), 0710) != 0)) {
      throw errno_error("Cannot open " + doors_.string() + " to the sandbox's user");
    }
    DoorSite site{.folder = doors_};
    co_return site;
  }

  // The folder itself stays, as a replica that was only paused goes on using it.
  Task<> sweep(std::string instance_id) override {
    std::error_code none;
    for (const auto& door : fs::directory_iterator(doors_of_root(instance_id), none))
      fs::remove_all(door, none);
    return empty_cgroups(cgroups_of(instance_id));
  }

  Task<std::unique_ptr<Instance>> start(SandboxPlan plan) override {
    const std::string& sandbox_id = plan.sandbox_id;
    const Descriptor seccomp = memory_file(seccomp_.at(plan.kind));
    const Descriptor passwd =
        memory_file(fmt::format("agent:x:{0}:{0}::/tmp:/usr/sbin/nologin\n", kAgentUser));
    const Descriptor group = memory_file(fmt::format("agent:x:{}:\n", kAgentUser));
    const Descriptor hosts = memory_file("127.0.0.1 localhost sandbox\n");
    net::ProcessOptions options{
        .program = bubblewrap_,
        .arguments = bubblewrap_arguments(config_, is_root_ ? fs::path() : config_.agent, plan,
                                          cgroups_.counters_of(sandbox_id)),
        .environment = {"HOME=/tmp", fmt::format("{}={}", door::kKindVariable, name_of(plan.kind)),
                        fmt::format("{}={}", door::kChromiumVariable, config_.chromium.string()),
                        fmt::format("{}={}", door::kFullChromiumVariable, config_.full_chromium.string()),
                        fmt::format("{}={}", door::kSetupVariable, to_text(plan.browser))},
        .descriptors = {-1, -1, -1, seccomp.get(), passwd.get(), group.get(), hosts.get()}};
    if (process_limit_is_per_sandbox()) {
      options.environment.push_back(fmt::format("{}={}", door::kMaxProcessesVariable, config_.max_processes));
    }
    // A sandbox that root starts would still be root on the host, so it runs as another user. That user may
    // not reach the agent's path, so it gets the open file, which it does not own and cannot change.
    Descriptor agent;
    if (is_root_) {
      agent = open_file(config_.agent, O_PATH);
      options.descriptors.push_back(agent.get());
      options.run_as = kAgentUser;
    }
    std::vector<Descriptor> engine_files;
    for (const auto& [engine, program] : kEngines) {
      const fs::path& path = config_.engine_programs[engine];
      if (program && plan.kind != SandboxKind::kShell && ::access(path.c_str(), X_OK) == 0)
        engine_files.push_back(pass_program(*program, path, options));
    }
    try {
      const std::vector<Descriptor> cgroups = cgroups_.create(sandbox_id, config_);
      for (const Descriptor& cgroup : cgroups) options.cgroups.push_back(cgroup.get());
      co_return std::make_unique<BubblewrapInstance>(executor_, std::move(options), sandbox_id, cgroups_,
                                                     config_);
    } catch (...) {
      std::ignore = cgroups_.remove(sandbox_id);
      throw;
    }
  }

 private:
  // A descriptor bypasses the sandbox's read-only mounts, so it is passed only for a file that the sandbox's
  // user does not own.
  Descriptor pass_program(const EngineProgram& program, const fs::path& on_host,
                          net::ProcessOptions& options) const {
    std::string path = fmt::format("/opt/{}", program.file);
    Descriptor file;
    if (is_root_) {
      file = open_file(on_host, O_PATH);
      path = fmt::format("/proc/self/fd/{}", options.descriptors.size());
      options.descriptors.push_back(file.get());
    } else {
      options.arguments.insert(options.arguments.begin(), {"--ro-bind", on_host.string(), path});
    }
    options.environment.push_back(fmt::format("{}={}", program.variable, path));
    return file;
  }

  bool is_root_ = ::geteuid() == 0;
  Executor executor_;
  SandboxConfig config_;
  Cgroups cgroups_;
  fs::path doors_;
  fs::path bubblewrap_;
  std::map<SandboxKind, std::string> seccomp_;
};

}  // namespace

std::unique_ptr<Backend> make_bubblewrap_backend(Executor executor, const SandboxConfig& config,
                                                 const DataFolder& data) {
  return std::make_unique<BubblewrapBackend>(std::move(executor), config, data);
}

}  // namespace glovebox::gateway

#include <fmt/format.h>
#include <spdlog/spdlog.h>
#include <unistd.h>

#include <set>

#include "docker_engine.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/sandbox/backend.hpp"
#include "glovebox/protocol/door.hpp"
#include "isolation.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

constexpr std::string_view kInstanceLabel = "glovebox.instance";

// The id of the container that this process is in, or nothing. The engine mounts /etc/hostname from its
// folder.
std::string own_container_id() {
  constexpr std::size_t kIdLength = 64;
  const std::string mounts = read_file("/proc/self/mountinfo");
  for (const std::string_view line : split(mounts, '\n')) {
    if (line.find(" /etc/hostname ") == std::string_view::npos) continue;
    for (const std::string_view name : split(line, '/')) {
      if (name.size() == kIdLength && name.find_first_not_of("0123456789abcdef") == std::string_view::npos)
        return std::string(name);
    }
  }
  return "";
}

class DockerBackend final : public Backend {
 public:
  DockerBackend(net::HttpClient& http, const SandboxConfig& config, const DataFolder& data)
      : engine_(http, config.docker_socket), config_(config), data_(data), doors_(data.path() / "doors") {}

  [[nodiscard]] std::string name() const override { return "docker"; }
  [[nodiscard]] std::vector<std::string> missing_limits() const override {
    return {warnings_.begin(), warnings_.end()};
  }

  Task<DoorSite> prepare(StartWatch /*watch*/) override {
    co_await engine_.connect();
    co_await sweep(data_.instance_id());
    const DockerAnswer info = co_await engine_.call("GET", "/info");
    host_cpus_ = static_cast<double>(
        std::max<std::int64_t>(1, integer_member(info.expect("describe itself"), "NCPU")));
    can_limit_cpu_ = member(info.expect("describe itself"), "CpuCfsQuota") != false;
    if (!can_limit_cpu_) warnings_.insert("CPU, as the engine's kernel has no CFS quota.");
    make_private_folder(doors_);
    doors_for_engine_ = co_await find_doors_for_engine();
    DoorSite site{.folder = doors_};
    co_return site;
  }

  Task<> sweep(std::string instance_id) override {
    const Json filter = {{"label", {fmt::format("{}={}", kInstanceLabel, instance_id)}}};
    const DockerAnswer left =
        co_await engine_.call("GET", "/containers/json?all=1&filters=" + percent_encode(to_text(filter)));
    const Json containers = left.expect("list containers");
    for (const Json& container : containers) co_await remove(string_member(container, "Id"));
  }

  Task<std::unique_ptr<Instance>> start(SandboxPlan plan) override {
    const std::set<std::string> leftovers = std::exchange(not_removed_, {});
    for (const std::string& leftover : leftovers) co_await remove(leftover);

    const std::string container = "glovebox-" + plan.sandbox_id;
    std::exception_ptr failure;
    bool may_exist = false;
    try {
      const std::string body = to_text(specification(plan));
      const DockerAnswer created =
          co_await engine_.call("POST", "/containers/create?name=" + container, body);
      if (created.status == 404) {
        throw Error(
            ErrorCode::kIoError,
            fmt::format(
                "the image {} is missing. Build it with scripts/build-images, or set [sandbox] image.",
                quote(config_.image)));
      }
      may_exist = true;
      const Json answer = created.expect("create a container");
      for (const Json& warning : member(answer, "Warnings")) warnings_.insert(to_text(warning));
      const DockerAnswer started = co_await engine_.call("POST", "/containers/" + container + "/start");
      std::ignore = started.expect("start a container");
      co_return std::make_unique<Container>(*this, container);
    } catch (const Error&) {
      failure = std::current_exception();
    }
    if (may_exist) co_await remove(container);
    std::rethrow_exception(failure);
  }

 private:
  class Container final : public Instance {
   public:
    Container(DockerBackend& backend, std::string name) : backend_(backend), name_(std::move(name)) {}
    Task<Ending> wait(std::stop_token stop) override { return backend_.wait(name_, std::move(stop)); }
    Task<std::string> output() override { return backend_.output(name_); }
    Task<> destroy() override { return backend_.remove(name_); }

   private:
    DockerBackend& backend_;
    std::string name_;
  };

  // Only a shell may run what it has written.
  [[nodiscard]] Json memory_folders(const SandboxPlan& plan) const {
    const std::string scratch = fmt::format("size={},mode=1777", scratch_bytes(config_));
    if (plan.kind != SandboxKind::kShell) return {{"/tmp", scratch}};
    return {{"/tmp", scratch + ",exec"},
            {door::kWorkspaceInSandbox,
             fmt::format("size={0},mode=755,uid={1},gid={1},exec", plan.workspace_bytes, kAgentUser)}};
  }

  // Docker Desktop may refuse to bind a volume's own path, so a volume is named where the engine allows that.
  [[nodiscard]] Json door_mount(const SandboxPlan& plan) const {
    const fs::path name = plan.door_folder.filename();
    Json mount = {{"Type", "bind"},
                  {"Source", (doors_for_engine_.on_host / name).string()},
                  {"Target", door::kFolderInSandbox},
                  {"ReadOnly", true}};
    if (!doors_for_engine_.volume.empty() && engine_.mounts_subpaths()) {
      mount.update({{"Type", "volume"},
                    {"Source", doors_for_engine_.volume},
                    {"VolumeOptions",
                     {{"Subpath", (doors_for_engine_.in_volume / name).string()}, {"NoCopy", true}}}});
    }
    return mount;
  }

  [[nodiscard]] Json specification(const SandboxPlan& plan) const {
    const std::int64_t memory = memory_bytes(config_);
    const Json host = {
        {"NetworkMode", "none"},
        {"ReadonlyRootfs", true},
        {"CapDrop", {"ALL"}},
        {"SecurityOpt", {"no-new-privileges", "seccomp=" + to_text(seccomp_profile(plan.kind))}},
        {"Init", true},
        {"Memory", memory},
        {"MemorySwap", memory},
        {"NanoCpus",
         can_limit_cpu_ ? static_cast<std::int64_t>(std::min(config_.cpus, host_cpus_) * 1e9) : 0},
        {"PidsLimit", config_.max_processes},
        {"Tmpfs", memory_folders(plan)},
        {"ShmSize", scratch_bytes(config_)},
        {"Mounts", Json::array({door_mount(plan)})},
        {"LogConfig", {{"Type", "json-file"}, {"Config", {{"max-size", "256k"}, {"max-file", "2"}}}}},
    };
    return {{"Image", config_.image},
            {"User", fmt::format("{0}:{0}", kAgentUser)},
            {"Hostname", "sandbox"},
            {"Env",
             {fmt::format("{}={}", door::kKindVariable, name_of(plan.kind)),
              fmt::format("{}={}", door::kSetupVariable, to_text(plan.browser))}},
            {"Labels", {{kInstanceLabel, data_.instance_id()}}},
            {"HostConfig", host}};
  }

  // The engine reads a mount's source on its own host, which differs if the gateway is in a container.
  Task<EnginePath> find_doors_for_engine() {
    const EnginePath same{doors_};
    const std::string container = own_container_id();
    if (container.empty()) co_return same;
    const DockerAnswer own = co_await engine_.call("GET", "/containers/" + container + "/json");
    if (own.status == 404) co_return same;  // the engine runs in here too
    const auto on_host =
        engine_path_of(doors_, member(own.expect("describe the gateway's container"), "Mounts"));
    if (!on_host)
      throw Error(ErrorCode::kIoError,
                  "the data folder is not in a volume, so sandboxes cannot reach it. Mount one there.");
    co_return *on_host;
  }

  Task<Ending> wait(std::string container, std::stop_token stop) {
    Ending ending{.cause = "was removed from Docker"};
    const std::string path = "/containers/" + container;
    try {
      const DockerAnswer exited = co_await engine_.wait_for(path + "/wait", stop);
      if (exited.status != 200 || stop.stop_requested()) co_return ending;
      const std::int64_t status = integer_member(exited.expect("wait"), "StatusCode");
      ending.cause = describe_exit_status(status);
      const DockerAnswer details = co_await engine_.call("GET", path + "/json");
      if (details.status != 200) co_return ending;
      if (member(member(details.expect("inspect"), "State"), "OOMKilled") == true)
        ending.cause = out_of_memory(config_);
    } catch (const Error&) {
      ending.cause = "went when Docker stopped answering";
    }
    co_return ending;
  }

  Task<std::string> output(std::string container) {
    std::string text;
    try {
      const DockerAnswer logs =
          co_await engine_.call("GET", "/containers/" + container + "/logs?stdout=1&stderr=1");
      if (logs.status == 200) text = decode_docker_frames(logs.body);
    } catch (const Error& problem) {
      text = "The output could not be read. " + problem.message();
    }
    keep_end_of(text);
    co_return text;
  }

  Task<> remove(std::string container) {
    try {
      const DockerAnswer answer =
          co_await engine_.call("DELETE", "/containers/" + container + "?force=1&v=1");
      // 404 and 409: it is gone, or somebody else is removing it.
      if (answer.status != 404 && answer.status != 409) std::ignore = answer.expect("remove a container");
    } catch (const Error& problem) {
      spdlog::debug("{} will be removed later: {}", container, problem.what());
      not_removed_.insert(container);
    }
  }

  DockerEngine engine_;
  const SandboxConfig& config_;
  const DataFolder& data_;
  fs::path doors_;
  EnginePath doors_for_engine_;
  double host_cpus_ = 1;
  bool can_limit_cpu_ = true;
  std::set<std::string> warnings_;
  std::set<std::string> not_removed_;
};

}  // namespace

std::unique_ptr<Backend> make_docker_backend(net::HttpClient& http, const SandboxConfig& config,
                                             const DataFolder& data) {
  return std::make_unique<DockerBackend>(http, config, data);
}

}  // namespace glovebox::gateway

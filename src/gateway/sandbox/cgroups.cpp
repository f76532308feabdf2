#include "cgroups.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "glovebox/base/text.hpp"
#include "isolation.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

constexpr std::array<std::string_view, 3> kControllers = {"memory", "cpu", "pids"};
constexpr int kCpuPeriodMicroseconds = 100000;

bool is_writable(const fs::path& path) {
  return ::access(path.c_str(), W_OK) == 0;
}

std::string read_if_present(const fs::path& path) {
  return ::access(path.c_str(), R_OK) == 0 ? read_file(path) : "";
}

void kill_processes_in(const fs::path& group) {
  const std::string members = read_if_present(group / "cgroup.procs");
  for (const std::string_view line : split(members, '\n')) {
    // A process of another namespace is listed as 0, which kill() would take for our own group.
    if (const auto pid = parse_count(line); pid && *pid > 0) ::kill(static_cast<pid_t>(*pid), SIGKILL);
  }
}

void set_value(const fs::path& file, const std::string& value) {
  write_all(open_file(file, O_WRONLY | O_CREAT), value);
}

void set_limit(const fs::path& group, const std::string& controller, bool is_version_2,
               const SandboxConfig& limits) {
  const std::string memory = std::to_string(memory_bytes(limits));
  const auto quota = static_cast<std::int64_t>(limits.cpus * kCpuPeriodMicroseconds);
  if (controller == "pids") {
    set_value(group / "pids.max", std::to_string(limits.max_processes));
  } else if (controller == "cpu" && is_version_2) {
    set_value(group / "cpu.max", fmt::format("{} {}", quota, kCpuPeriodMicroseconds));
  } else if (controller == "cpu") {
    // Version 1 refuses a quota above the parent's, which holds anyway.
    const auto ceiling = parse_count(trim(read_if_present(group.parent_path() / "cpu.cfs_quota_us")));
    set_value(group / "cpu.cfs_quota_us", std::to_string(std::min(quota, ceiling.value_or(quota))));
  } else {
    set_value(group / (is_version_2 ? "memory.max" : "memory.limit_in_bytes"), memory);
    const fs::path swap = group / (is_version_2 ? "memory.swap.max" : "memory.memsw.limit_in_bytes");
    if (is_writable(swap)) set_value(swap, is_version_2 ? "0" : memory);
  }
}

// systemd's Delegate=yes gives a service its group with the service in it. Once that has moved a level down,
// the group can hand its controllers on.
bool make_room_in(const fs::path& group) {
  const std::string own_id = std::to_string(::getpid());
  if (!is_writable(group) || trim(read_if_present(group / "cgroup.procs")) != own_id) return false;
  const std::string offered = read_if_present(group / "cgroup.controllers");
  std::string wanted;
  for (const std::string_view controller : split(trim(offered), ' ')) {
    if (std::ranges::count(kControllers, controller) > 0)
      wanted.append(wanted.empty() ? "+" : " +").append(controller);
  }
  if (wanted.empty()) return false;
  try {
    fs::create_directory(group / "gateway");
    set_value(group / "gateway/cgroup.procs", own_id);
    set_value(group / "cgroup.subtree_control", wanted);
    return true;
  } catch (const std::exception&) {
    return false;  // the log says which limits are missing
  }
}

}  // namespace

Cgroups::Cgroups(const fs::path& mount, std::string_view own_cgroups, std::string prefix)
    : prefix_(std::move(prefix)) {
  for (const std::string_view line : split(own_cgroups, '\n')) {
    const auto fields = split(line, ':');
    if (fields.size() < 3) continue;
    const fs::path own = fs::path(line.substr(fields[0].size() + fields[1].size() + 2)).relative_path();
    if (fields[1].empty() && !find_version_2_parent(mount, own) && make_room_in(mount / own))
      find_version_2_parent(mount, own);
    for (const std::string_view controller : split(fields[1], ',')) {
      const fs::path folder = mount / controller / own;
      const bool has_quota = controller != "cpu" || is_writable(folder / "cpu.cfs_quota_us");
      if (std::ranges::count(kControllers, controller) > 0 && is_writable(folder) && has_quota) {
        parents_[std::string(controller)] = {folder / ""};
      }
    }
  }
}

// A group that holds processes cannot hand controllers down, so this takes the nearest one above that does.
bool Cgroups::find_version_2_parent(const fs::path& mount, fs::path own) {
  for (bool at_root = false; !at_root; own = own.parent_path()) {
    at_root = own.empty();
    const fs::path folder = mount / own / "";
    const std::string enabled = read_if_present(folder / "cgroup.subtree_control");
    if (trim(enabled).empty() || !is_writable(folder) || !is_writable(folder / "cgroup.procs")) continue;
    for (const std::string_view controller : split(trim(enabled), ' ')) {
      if (std::ranges::count(kControllers, controller) > 0)
        parents_[std::string(controller)] = {folder, true};
    }
    return true;
  }
  return false;
}

std::vector<Descriptor> Cgroups::create(const std::string& name, const SandboxConfig& limits) const {
  std::set<fs::path> entrances;
  for (const auto& [controller, parent] : parents_) {
    const fs::path group = parent.folder / (prefix_ + name);
    fs::create_directory(group);
    set_limit(group, controller, parent.is_version_2, limits);
    // In version 1, moving a thread is many milliseconds faster than moving a process.
    entrances.insert(group / (parent.is_version_2 ? "cgroup.procs" : "tasks"));
  }
  std::vector<Descriptor> files;
  files.reserve(entrances.size());
  for (const fs::path& entrance : entrances) files.push_back(open_file(entrance, O_WRONLY | O_CREAT));
  return files;
}

std::map<std::string, fs::path> Cgroups::counters_of(const std::string& name) const {
  std::map<std::string, fs::path> counters;
  for (const auto& [controller, parent] : parents_) {
    if (controller == "cpu") continue;
    const bool is_old_memory = controller == "memory" && !parent.is_version_2;
    counters["/sys/fs/cgroup/" + controller + ".events"] =
        parent.folder / (prefix_ + name) / (is_old_memory ? "memory.oom_control" : controller + ".events");
  }
  return counters;
}

bool Cgroups::ran_out_of_memory(const std::string& name) const {
  const auto memory = parents_.find("memory");
  if (memory == parents_.end()) return false;
  const fs::path group = memory->second.folder / (prefix_ + name);
  const std::string counts =
      read_if_present(group / (memory->second.is_version_2 ? "memory.events" : "memory.oom_control"));
  return std::ranges::any_of(split(counts, '\n'), [](std::string_view line) {
    return line.starts_with("oom_kill ") && line != "oom_kill 0";
  });
}

bool Cgroups::remove(const std::string& name) const {
  bool gone = true;
  for (const auto& [controller, parent] : parents_) {
    if (::rmdir((parent.folder / (prefix_ + name)).c_str()) != 0 && errno == EBUSY) gone = false;
  }
  return gone;
}

bool Cgroups::sweep() const {
  bool gone = true;
  for (const auto& [controller, parent] : parents_) {
    for (const auto& entry : fs::directory_iterator(parent.folder)) {
      if (!entry.path().filename().string().starts_with(prefix_)) continue;
      kill_processes_in(entry.path());
      if (::rmdir(entry.path().c_str()) != 0 && errno == EBUSY) gone = false;
    }
  }
  return gone;
}

}  // namespace glovebox::gateway

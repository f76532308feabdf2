#include "bubblewrap_command.hpp"

#include "glovebox/common/door_protocol.hpp"
#include "isolation.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

namespace {

// Libraries, and the programs that the agent starts. Only a shell has the system's other programs.
std::vector<const char*> host_files_for(SandboxKind kind) {
  std::vector<const char*> paths = {"/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache"};
  if (kind == SandboxKind::kShell) {
    paths.insert(paths.end(), {"/bin", "/usr/bin", "/usr/libexec", "/usr/share", "/etc/alternatives",
                               "/etc/ssl/certs", "/etc/ssl/openssl.cnf"});
  } else {
    paths.insert(paths.end(),
                 {"/etc/fonts", "/usr/share/fonts", "/usr/share/fontconfig", "/var/cache/fontconfig",
                  "/usr/share/poppler", "/usr/bin/pdftotext", "/usr/bin/certutil"});
  }
  return paths;
}

}  // namespace

std::vector<std::string> bubblewrap_arguments(const SandboxConfig& config, const fs::path& agent,
                                              const SandboxPlan& plan,
                                              const std::map<std::string, fs::path>& counters) {
  std::vector<std::string> arguments;
  const auto add = [&arguments](std::initializer_list<std::string> more) {
    arguments.insert(arguments.end(), more);
  };
  const std::string user = std::to_string(kAgentUser);
  const std::string scratch = std::to_string(scratch_bytes(config));
  const std::string agent_inside = "/opt/glovebox-agent";

  add({"--unshare-all", "--unshare-user", "--uid", user, "--gid", user, "--hostname", "sandbox"});
  add({"--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp",
       std::to_string(kSeccompInput)});
  add({"--proc", "/proc", "--dev", "/dev"});
  add({"--size", scratch, "--tmpfs", "/tmp", "--size", scratch, "--tmpfs", "/dev/shm"});

  for (const char* path : host_files_for(plan.kind)) {
    if (fs::is_symlink(path) && fs::path(path).parent_path() == "/") {
      add({"--symlink", fs::read_symlink(path), path});
    } else {
      add({"--ro-bind-try", path, path});
    }
  }
  if (plan.kind == SandboxKind::kBrowser)
    add({"--ro-bind", config.chromium.parent_path(), config.chromium.parent_path()});
  if (plan.kind == SandboxKind::kShell) {
    add({"--size", std::to_string(plan.workspace_bytes), "--tmpfs", std::string(door::kWorkspaceInSandbox)});
    add({"--ro-bind-data", std::to_string(kHostsInput), "/etc/hosts"});
    for (const auto& [inside, file] : counters) add({"--ro-bind-try", file, inside});
  }
  if (agent.empty()) {
    add({"--symlink", "/proc/self/fd/" + std::to_string(kAgentInput), agent_inside});
  } else {
    add({"--ro-bind", agent, agent_inside});
  }

  add({"--ro-bind-data", std::to_string(kPasswdInput), "/etc/passwd"});
  add({"--ro-bind-data", std::to_string(kGroupInput), "/etc/group"});
  add({"--ro-bind", plan.door_folder, std::string(door::kFolderInSandbox)});
  add({"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", agent_inside});
  return arguments;
}

}  // namespace glovebox::gateway

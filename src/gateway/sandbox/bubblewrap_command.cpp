#include "bubblewrap_command.hpp"

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/gateway/sandbox/backend.hpp"
#include "isolation.hpp"

namespace glovebox::gateway {
namespace fs = std::filesystem;

std::vector<std::string> bubblewrap_arguments(const SandboxConfig& config, const fs::path& agent,
                                              const fs::path& door_folder) {
  std::vector<std::string> arguments;
  const auto add = [&arguments](std::initializer_list<std::string> more) {
    arguments.insert(arguments.end(), more);
  };
  const std::string user = std::to_string(kAgentUser);
  const std::string scratch = std::to_string(scratch_bytes(config));
  const std::string agent_inside = "/usr/bin/glovebox-agent";

  add({"--unshare-all", "--unshare-user", "--uid", user, "--gid", user, "--hostname", "sandbox"});
  add({"--die-with-parent", "--new-session", "--cap-drop", "ALL", "--seccomp",
       std::to_string(kSeccompInput)});
  add({"--proc", "/proc", "--dev", "/dev"});
  add({"--size", scratch, "--tmpfs", "/tmp", "--size", scratch, "--tmpfs", "/dev/shm"});

  // Of the host's files: libraries, fonts, and the programs that the agent starts. No shell.
  for (const char* path : {"/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/fonts",
                           "/usr/share/fonts", "/usr/share/fontconfig", "/var/cache/fontconfig",
                           "/usr/share/poppler", "/usr/bin/pdftotext", "/usr/bin/certutil"}) {
    if (fs::is_symlink(path) && fs::path(path).parent_path() == "/") {
      add({"--symlink", fs::read_symlink(path), path});
    } else {
      add({"--ro-bind-try", path, path});
    }
  }
  add({"--ro-bind", config.chromium.parent_path(), config.chromium.parent_path()});
  if (agent.empty()) {
    add({"--symlink", "/proc/self/fd/" + std::to_string(kAgentInput), agent_inside});
  } else {
    add({"--ro-bind", agent, agent_inside});
  }

  add({"--ro-bind-data", std::to_string(kPasswdInput), "/etc/passwd"});
  add({"--ro-bind-data", std::to_string(kGroupInput), "/etc/group"});
  add({"--ro-bind", door_folder, std::string(door::kFolderInSandbox)});
  add({"--remount-ro", "/dev", "--remount-ro", "/", "--chdir", "/tmp", agent_inside});
  return arguments;
}

}  // namespace glovebox::gateway

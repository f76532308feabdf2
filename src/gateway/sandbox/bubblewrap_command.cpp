#include "bubblewrap_command.hpp"

#include "glovebox/base/files.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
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
  // Xvfb has xkbcomp compile its keyboard map, and starts that through /bin/sh.
  if (kind == SandboxKind::kBrowser)
    paths.insert(paths.end(), {"/usr/bin/Xvfb", "/usr/bin/xkbcomp", "/usr/share/X11/xkb", "/bin/sh"});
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
  if (plan.kind == SandboxKind::kBrowser) {
    const fs::path folder = config.chromium.parent_path();
    const fs::path other = config.full_chromium.parent_path();
    add({"--ro-bind", folder, folder});
    if (other != folder && fs::exists(config.full_chromium)) add({"--ro-bind", other, other});
  }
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

std::string cure_for_bubblewrap(std::string_view output, const fs::path& sysctl) {
  const auto says = [output](std::string_view words) { return output.find(words) != std::string_view::npos; };
  // Under Ubuntu's rule the namespace is made, and the first use of it fails. With Ubuntu's own profile for
  // bwrap, that is Chromium's.
  const bool is_refused = output.starts_with("bwrap:") &&
                          (says("namespace") || says("uid map") || says("RTM_NEW") || says("mount proc"));
  if (!is_refused && !says("No usable sandbox")) return "";
  const auto is_set = [&sysctl](const char* name, std::string_view value) {
    return fs::exists(sysctl / name) && trim(read_file(sysctl / name)) == value;
  };
  if (is_set("kernel/apparmor_restrict_unprivileged_userns", "1")) {
    return "AppArmor forbids user namespaces on this host. Use Docker, or allow them: sudo sysctl -w "
           "kernel.apparmor_restrict_unprivileged_userns=0 (docs/installing.md has a narrower way).";
  }
  if (is_set("kernel/unprivileged_userns_clone", "0"))
    return "This host forbids user namespaces. Use Docker, or run: sudo sysctl -w "
           "kernel.unprivileged_userns_clone=1";
  if (is_set("user/max_user_namespaces", "0"))
    return "This host forbids user namespaces. Use Docker, or run: sudo sysctl -w "
           "user.max_user_namespaces=15000";
  return "This host forbids user namespaces: allow them, or use Docker. A container needs --security-opt "
         "seccomp=unconfined --security-opt systempaths=unconfined, and apparmor=unconfined where that is "
         "on.";
}

}  // namespace glovebox::gateway

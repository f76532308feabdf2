#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>

#include "gateway/sandbox/bubblewrap_command.hpp"
#include "gateway/sandbox/cgroups.hpp"
#include "gateway/sandbox/docker_engine.hpp"
#include "gateway/sandbox/isolation.hpp"
#include "gateway/sandbox/kubernetes/pod_specification.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

// Makes the call in a child that has the filter. Its other arguments are invalid, so that it does nothing.
bool passes_filter(SandboxKind kind, long number, long first_argument) {
  const std::string bytes = seccomp_program(seccomp_profile(kind));
  std::vector<sock_filter> steps(bytes.size() / sizeof(sock_filter));
  std::memcpy(steps.data(), bytes.data(), bytes.size());
  const sock_fprog program{static_cast<unsigned short>(steps.size()), steps.data()};
  const pid_t pid = ::fork();
  if (pid == 0) {
    if (::prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        ::prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
      ::_exit(2);
    ::_exit(::syscall(number, first_argument, -1L, 0L, 0L, 0L) == -1 && errno == ENOSYS ? 1 : 0);
  }
  int status = -1;
  ::waitpid(pid, &status, 0);
  EXPECT_TRUE(WIFEXITED(status) && WEXITSTATUS(status) < 2) << status;
  return status == 0;
}

}  // namespace

TEST(SystemCallFilter, OnlyABrowserMakesNamespacesAndOnlyChromiums) {
  for (const SandboxKind kind : {SandboxKind::kBrowser, SandboxKind::kTab, SandboxKind::kShell}) {
    SCOPED_TRACE(name_of(kind));
    const bool is_browser = kind == SandboxKind::kBrowser;
    // The kernel refuses CLONE_THREAD alone.
    EXPECT_TRUE(passes_filter(kind, SYS_clone, CLONE_THREAD));
    for (const long flag : {CLONE_NEWUSER, CLONE_NEWPID, CLONE_NEWNET})
      EXPECT_EQ(passes_filter(kind, SYS_clone, CLONE_THREAD | flag), is_browser);
    for (const long flag : {CLONE_NEWNS, CLONE_NEWIPC, CLONE_NEWUTS, CLONE_NEWCGROUP}) {
      EXPECT_FALSE(passes_filter(kind, SYS_clone, CLONE_THREAD | flag));
      EXPECT_FALSE(passes_filter(kind, SYS_unshare, CLONE_NEWUSER | flag));
    }
    EXPECT_EQ(passes_filter(kind, SYS_unshare, CLONE_NEWUSER), is_browser);
    EXPECT_EQ(passes_filter(kind, SYS_chroot, 0), is_browser);
    EXPECT_FALSE(passes_filter(kind, SYS_clone3, 0));
    EXPECT_TRUE(passes_filter(kind, SYS_openat2, -1));
    EXPECT_TRUE(passes_filter(kind, SYS_socket, AF_UNIX));
    for (const long family : {AF_ALG, AF_VSOCK, AF_PACKET})
      EXPECT_FALSE(passes_filter(kind, SYS_socket, family));
  }
}

TEST(SystemCallFilter, AFormThatCannotBeEnforcedIsAnError) {
  for (const char* change : {R"({"action": "SCMP_ACT_LOG"})", R"({"includes": {"caps": ["CAP_SYS_ADMIN"]}})",
                             R"({"names": "read"})", R"({"args": {"index": 0}})",
                             R"({"args": [{"index": 0, "value": 1, "op": "SCMP_CMP_NEAR"}]})",
                             R"({"args": [{"index": 0, "op": "SCMP_CMP_EQ"}]})",
                             R"({"args": [{"index": 6, "value": 1, "op": "SCMP_CMP_EQ"}]})",
                             R"({"args": [{"index": 0, "value": 1, "op": "SCMP_CMP_EQ", "mask": 1}]})"}) {
    Json profile = seccomp_profile(SandboxKind::kShell);
    profile["syscalls"][0].update(parse_json(change));
    EXPECT_THAT(error_of([&profile] { seccomp_program(profile); }), HasSubstr("cannot be enforced"))
        << change;
  }
  for (const char* name : {"defaultAction", "architectures"}) {
    Json profile = seccomp_profile(SandboxKind::kShell);
    profile[name] = "other";
    EXPECT_THAT(error_of([&profile] { seccomp_program(profile); }), HasSubstr("cannot be enforced")) << name;
  }
}

TEST(SystemCallFilter, OfTheSandboxesOnlyABrowsersPodGetsTheNodesProfile) {
  Config config;
  config.kubernetes.seccomp_profile = "glovebox.json";
  for (const SandboxKind kind : {SandboxKind::kBrowser, SandboxKind::kTab, SandboxKind::kShell}) {
    const Json spec = pod_specification({.kind = name_of(kind)}, config).at("spec");
    EXPECT_EQ(spec["securityContext"]["seccompProfile"]["type"], "RuntimeDefault");
    EXPECT_EQ(spec["containers"][0]["securityContext"].contains("seccompProfile"),
              kind == SandboxKind::kBrowser);
  }
}

// A plain folder stands in for the kernel's, so this checks what is written and not that it is obeyed.
TEST(Cgroups, Version2UsesTheNearestGroupThatHandsControllersDown) {
  const ScratchFolder mount;
  const auto slice = mount.path() / "app.slice";
  std::filesystem::create_directories(slice / "own.scope");
  write_private_file(slice / "cgroup.subtree_control", "memory pids\n");
  write_private_file(slice / "cgroup.procs", "");
  const Cgroups cgroups(mount.path(), "0::/app.slice/own.scope\n", "g-");

  EXPECT_FALSE(cgroups.can_limit("cpu"));
  EXPECT_EQ(cgroups.create("a", {.memory_mb = 64}).size(), 1);
  EXPECT_EQ(read_file(slice / "g-a/memory.max"), "67108864");
  EXPECT_FALSE(cgroups.ran_out_of_memory("a"));
  write_private_file(slice / "g-a/memory.events", "oom 1\noom_kill 1\n");
  EXPECT_TRUE(cgroups.ran_out_of_memory("a"));
}

TEST(Cgroups, MovesDownInAGroupThatWasDelegatedToItAlone) {
  const ScratchFolder mount;
  const auto service = mount.path() / "glovebox.service";
  std::filesystem::create_directories(service);
  write_private_file(service / "cgroup.controllers", "io memory pids\n");
  write_private_file(service / "cgroup.procs", std::to_string(::getpid()) + "\n");
  const Cgroups cgroups(mount.path(), "0::/glovebox.service\n", "g-");
  EXPECT_EQ(read_file(service / "gateway/cgroup.procs"), std::to_string(::getpid()));
  EXPECT_EQ(read_file(service / "cgroup.subtree_control"), "+memory +pids");
}

TEST(Cgroups, ASweepKillsWhatItsOwnGatewayLeftAndNothingElse) {
  const ScratchFolder mount;
  write_private_file(mount.path() / "cgroup.subtree_control", "pids\n");
  write_private_file(mount.path() / "cgroup.procs", "");
  const auto leave_process_in = [&mount](const char* group) {
    const pid_t pid = ::fork();
    if (pid == 0) ::_exit(::pause());
    std::filesystem::create_directory(mount.path() / group);
    write_private_file(mount.path() / group / "cgroup.procs", "0\n" + std::to_string(pid) + "\n");
    return pid;
  };
  const auto first_signal_to = [](pid_t pid) {
    int status = 0;
    ::kill(pid, SIGTERM);
    ::waitpid(pid, &status, 0);
    return WTERMSIG(status);
  };
  const pid_t ours = leave_process_in("g-a");
  const pid_t theirs = leave_process_in("other-a");

  std::ignore = Cgroups(mount.path(), "0::/\n", "g-").sweep();
  EXPECT_EQ(first_signal_to(ours), SIGKILL);
  EXPECT_EQ(first_signal_to(theirs), SIGTERM);
}

TEST(Bubblewrap, ARefusedNamespaceGetsTheCureForThisHost) {
  const ScratchFolder sysctl;
  std::filesystem::create_directories(sysctl.path() / "kernel");
  write_private_file(sysctl.path() / "kernel/apparmor_restrict_unprivileged_userns", "1\n");
  for (const char* output : {"bwrap: setting up uid map: Permission denied\n",
                             "bwrap: loopback: Failed RTM_NEWADDR: Operation not permitted\n"})
    EXPECT_THAT(cure_for_bubblewrap(output, sysctl.path()),
                testing::HasSubstr("apparmor_restrict_unprivileged_userns=0"));
  EXPECT_EQ(cure_for_bubblewrap("bwrap: Can't find source path /x\n", sysctl.path()), "");
}

TEST(Docker, FindsAPathOnTheHostByItsInnermostMount) {
  const Json mounts = parse_json(R"([{"Destination":"/data/doors","Source":"/inner"},
    {"Destination":"/data","Source":"/outer","Name":"data"}])");
  const auto describe = [&mounts](const char* path) {
    const EnginePath found = engine_path_of(path, mounts).value_or(EnginePath());
    return found.on_host.string() + " " + found.volume + " " + found.in_volume.string();
  };
  EXPECT_EQ(describe("/data/doors/a"), "/inner/a  a");
  EXPECT_EQ(describe("/data/doorstep"), "/outer/doorstep data doorstep");
  EXPECT_FALSE(engine_path_of("/database", mounts));
}

TEST(Docker, DecodesFramesThatAreCutShort) {
  using namespace std::string_view_literals;
  EXPECT_EQ(decode_docker_frames("\1\0\0\0\0\0\0\2hi\2\0\0\0\0\0\1\0 there"sv), "hi there");
}

}  // namespace glovebox::gateway

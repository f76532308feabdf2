#include <sys/wait.h>

#include <csignal>

#include "gateway/sandbox/bubblewrap_command.hpp"
#include "gateway/sandbox/cgroups.hpp"
#include "gateway/sandbox/docker_engine.hpp"
#include "support.hpp"

namespace glovebox::gateway {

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
    {"Destination":"/data","Source":"/outer"}])");
  EXPECT_EQ(host_path_of("/data/doors/a", mounts), "/inner/a");
  EXPECT_EQ(host_path_of("/data/doorstep", mounts), "/outer/doorstep");
  EXPECT_EQ(host_path_of("/database", mounts), std::nullopt);
}

TEST(Docker, DecodesFramesThatAreCutShort) {
  using namespace std::string_view_literals;
  EXPECT_EQ(decode_docker_frames("\1\0\0\0\0\0\0\2hi\2\0\0\0\0\0\1\0 there"sv), "hi there");
}

}  // namespace glovebox::gateway

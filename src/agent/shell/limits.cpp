#include "limits.hpp"

#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

namespace glovebox::agent {
namespace {

// Version 2 of cgroups has its files at the top, and version 1 in a folder for each controller.
std::int64_t read_counter(std::initializer_list<const char*> files, std::string_view wanted) {
  for (const char* file : files) {
    std::ifstream lines(file);
    std::int64_t count = 0;
    for (std::string name; lines >> name >> count;) {
      if (name == wanted) return count;
    }
  }
  return 0;
}

}  // namespace

std::int64_t count_memory_kills() {
  return read_counter({"/sys/fs/cgroup/memory.events", "/sys/fs/cgroup/memory/memory.oom_control"},
                      "oom_kill");
}

std::int64_t count_refused_forks() {
  return read_counter({"/sys/fs/cgroup/pids.events", "/sys/fs/cgroup/pids/pids.events"}, "max");
}

bool has_other_processes() {
  int count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc"))
    count += std::isdigit(entry.path().filename().native().front()) != 0 ? 1 : 0;
  return count > 2;  // the init, and this one
}

bool can_fork() {
  const pid_t child = ::fork();
  if (child == 0) ::_exit(0);
  return child > 0 ? TEMP_FAILURE_RETRY(::waitpid(child, nullptr, 0)) == child : errno != EAGAIN;
}

bool is_full(const std::filesystem::path& folder) {
  struct statvfs disk{};
  return ::statvfs(folder.c_str(), &disk) == 0 &&
         (disk.f_bavail == 0 || (disk.f_files > 0 && disk.f_favail == 0));
}

void kill_other_processes() {
  ::kill(-1, SIGKILL);
  // They count against the limit until the init has reaped them.
  for (int tries = 0; tries < 500 && !can_fork(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

}  // namespace glovebox::agent

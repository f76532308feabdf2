#include "limits.hpp"

#include <sys/statvfs.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <thread>

namespace glovebox::agent {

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

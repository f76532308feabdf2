#include "glovebox/base/cgroup_counters.hpp"

#include <fstream>
#include <string>

namespace glovebox {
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

}  // namespace glovebox

#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "glovebox/base/files.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// Limits on memory, CPU and processes through cgroups of either version, as far as this user may make them.
class Cgroups {
 public:
  // `own_cgroups` is the text of /proc/self/cgroup. Every group's name starts with `prefix`.
  Cgroups(const std::filesystem::path& mount, std::string_view own_cgroups, std::string prefix);

  [[nodiscard]] bool can_limit(const std::string& controller) const { return parents_.contains(controller); }

  // Makes a sandbox's groups. A process joins them by writing "0" to each file.
  [[nodiscard]] std::vector<Descriptor> create(const std::string& name, const SandboxConfig& limits) const;
  // The files that count how often a sandbox hit its limits, by the path that they have in a container.
  [[nodiscard]] std::map<std::string, std::filesystem::path> counters_of(const std::string& name) const;
  [[nodiscard]] bool ran_out_of_memory(const std::string& name) const;
  // False while a process is still in one of them.
  [[nodiscard]] bool remove(const std::string& name) const;
  // Removes the groups that an earlier gateway left, and kills what is in them. False while one still holds a
  // process.
  [[nodiscard]] bool sweep() const;

 private:
  struct Parent {
    std::filesystem::path folder;
    bool is_version_2 = false;
  };
  bool find_version_2_parent(const std::filesystem::path& mount, std::filesystem::path own);

  std::string prefix_;
  std::map<std::string, Parent> parents_;  // by controller
};

}  // namespace glovebox::gateway

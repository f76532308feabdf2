#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "glovebox/gateway/sandbox/backend.hpp"

namespace glovebox::gateway {

// What the command expects on its descriptors, after the usual three.
enum BubblewrapDescriptor : std::uint8_t {
  kSeccompInput = 3,
  kPasswdInput,
  kGroupInput,
  kHostsInput,
  kAgentInput
};

// The whole isolation of a bubblewrap sandbox, as bwrap's arguments.
// `agent` is mounted; if it is empty, the agent is run from kAgentInput.
std::vector<std::string> bubblewrap_arguments(const SandboxConfig& config, const std::filesystem::path& agent,
                                              const SandboxPlan& plan,
                                              const std::map<std::string, std::filesystem::path>& counters);

// What to do if bwrap printed that it was refused a namespace, by the kernel's settings in `sysctl`. Else "".
std::string cure_for_bubblewrap(std::string_view output, const std::filesystem::path& sysctl);

}  // namespace glovebox::gateway

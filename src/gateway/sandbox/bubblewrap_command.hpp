#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// What the command expects on its descriptors, after the usual three.
enum BubblewrapDescriptor : std::uint8_t { kSeccompInput = 3, kPasswdInput, kGroupInput, kAgentInput };

// The whole isolation of a bubblewrap sandbox, as bwrap's arguments.
// `agent` is mounted; if it is empty, the agent is run from kAgentInput.
std::vector<std::string> bubblewrap_arguments(const SandboxConfig& config, const std::filesystem::path& agent,
                                              const std::filesystem::path& door_folder);

}  // namespace glovebox::gateway

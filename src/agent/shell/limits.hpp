#pragma once

#include <filesystem>

// The sandbox's limits, as they can be seen from inside.
namespace glovebox::agent {

bool has_other_processes();
bool can_fork();
bool is_full(const std::filesystem::path& folder);

// All that this process may signal, which in a sandbox is all but itself and the init.
void kill_other_processes();

}  // namespace glovebox::agent

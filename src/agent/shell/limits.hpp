#pragma once

#include <cstdint>
#include <filesystem>

// The sandbox's limits, as they can be seen from inside. A count is 0 where the host keeps none.
namespace glovebox::agent {

std::int64_t count_memory_kills();
std::int64_t count_refused_forks();
bool has_other_processes();
bool can_fork();
bool is_full(const std::filesystem::path& folder);

// All that this process may signal, which in a sandbox is all but itself and the init.
void kill_other_processes();

}  // namespace glovebox::agent

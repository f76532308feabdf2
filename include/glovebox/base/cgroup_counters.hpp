#pragma once

#include <cstdint>

// How often a sandbox has met its limits, as seen from inside. A count is 0 where the host keeps none.
namespace glovebox {

std::int64_t count_memory_kills();
std::int64_t count_refused_forks();

}  // namespace glovebox

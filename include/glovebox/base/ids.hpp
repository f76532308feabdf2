#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace glovebox {

// From the kernel's generator, so fit for keys.
std::string random_bytes(std::size_t count);

// The prefix, an underscore and 96 random bits in hex.
std::string new_id(std::string_view prefix);

}  // namespace glovebox

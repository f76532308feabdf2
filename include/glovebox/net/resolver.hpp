#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"

namespace glovebox::net {

// The host's addresses, as text.
Task<std::vector<std::string>> resolve(std::string host);

}  // namespace glovebox::net

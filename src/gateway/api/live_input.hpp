#pragma once

#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// A watcher's message of input, with every field checked and filled in. Throws invalid_request.
Json parse_live_input(const Json& message);

}  // namespace glovebox::gateway

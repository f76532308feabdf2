#pragma once

#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

// Runs the gateway until SIGTERM or SIGINT. Throws an Error if it cannot start.
void serve(const Config& config, const Environment& environment);

}  // namespace glovebox::gateway

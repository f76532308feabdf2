#pragma once

#include "call.hpp"

namespace glovebox::gateway {

// Adds the CORS headers. Returns whether the request is a preflight, which needs no more than those.
// Throws not_granted for a preflight or a WebSocket from an origin that is not allowed.
bool apply_cors(Call& call, const ServerConfig& server);

}  // namespace glovebox::gateway

#pragma once

#include "call.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::gateway {

using SocketHandler = std::function<Task<>(net::WebSocket socket, Json hello)>;

// Accepts a WebSocket, and gives the handler its first message, which holds the key. An Error is sent as
// {"type": "refused", "code", "message"}, and thrown again.
Task<> serve_socket(Call& call, SocketHandler handler);

}  // namespace glovebox::gateway

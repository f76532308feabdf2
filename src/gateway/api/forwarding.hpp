#pragma once

#include "call.hpp"
#include "glovebox/gateway/session/sessions.hpp"

// Sockets and uploads need the memory of the replica that owns their session, so any other passes them on.
namespace glovebox::gateway {

// Gives the replica that must serve a call, or empty for this one. It may throw session_moved.
using Locate = std::function<Task<std::string>()>;

// Until `from` ends, and then closes `to`. It reads no faster than the other end takes.
Task<> pass_messages(net::WebSocket from, net::WebSocket to);

// For the session whose id is first in the call's path.
Locate locate_session(Call& call, Sessions& sessions);

// These are false, and do nothing, if this replica is to serve the call. They wait for one that is being
// replaced.
Task<bool> forward_request(Call& call, Sessions& sessions, Locate locate);
Task<bool> forward_socket(Call& call, Sessions& sessions, Locate locate, net::WebSocket socket, Json hello);
// For a WebSocket that has signed in with its request, and has not been accepted yet.
Task<bool> forward_upgrade(Call& call, Sessions& sessions, Locate locate);

}  // namespace glovebox::gateway

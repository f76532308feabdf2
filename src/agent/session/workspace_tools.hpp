#pragma once

#include "agent/door/door_client.hpp"
#include "glovebox/agent/browser/guard.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::agent {

// Adds the tools that the gateway runs. Each gets its approval here, and the gateway then runs the call
// just as it logged it.
void register_workspace_tools(mcp::Server& server, DoorClient& door, Guard& guard);

}  // namespace glovebox::agent

#pragma once

#include "agent/door/door_client.hpp"
#include "agent/session/session_guard.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

// Has the gateway run the open call's script in the shell, and carries out the actions that it asks for.
Task<mcp::ToolResult> serve_script(TurnContext& turn, DoorClient& door, Browser& browser,
                                   const SessionGuard& guard);

}  // namespace glovebox::agent

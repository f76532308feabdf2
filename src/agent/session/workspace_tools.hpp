#pragma once

#include "agent/door/door_client.hpp"
#include "agent/session/session_guard.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/conversation_tools.hpp"

namespace glovebox::agent {

// Adds the tools that the gateway runs, each after the approval that it needs.
void register_workspace_tools(mcp::Server& server, DoorClient& door, SessionGuard& guard, Browser& browser,
                              const CurrentTurn& turn);

// The workspace's first files, a line each.
Task<std::string> list_workspace(DoorClient& door);

}  // namespace glovebox::agent

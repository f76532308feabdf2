#pragma once

#include <functional>

#include "glovebox/agent/browser/inspector.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

// Tools are added once, and run only within a turn.
using CurrentTurn = std::function<TurnContext&()>;

// Adds the tools that only a model has: task_failed, task_done, note, ask_user and run_recording.
void register_conversation_tools(mcp::Server& server, const CurrentTurn& turn, PageInspector& inspector);

}  // namespace glovebox::agent

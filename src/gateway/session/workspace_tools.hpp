#pragma once

#include <map>

#include "glovebox/gateway/session/script_account.hpp"
#include "glovebox/gateway/session/shell.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// All that a tool of the gateway may reach: one session's shell and files.
struct WorkspaceAccess {
  std::shared_ptr<DoorSession> session;
  Shell& shell;
  Workspaces& workspaces;
  const Config& config;
  bool has_web = false;
  // For a script: the browser's agent, and what the gate has seen of it.
  door::shell::ActionHandler act;
  std::function<Task<ScriptAccount>()> account;
};

using WorkspaceTool = Task<mcp::ToolResult>(const WorkspaceAccess& access, const Fields& fields,
                                            std::stop_token stop);

// In shell_tools.cpp.
WorkspaceTool run_command;
WorkspaceTool run_script;

// The code of each tool whose spec says that the gateway runs it.
const std::map<std::string, WorkspaceTool*>& workspace_tools();

// `name` must be one of those. Any failure is a result.
Task<mcp::ToolResult> run_workspace_tool(const WorkspaceAccess& access, std::string name, Json arguments,
                                         std::stop_token stop);

}  // namespace glovebox::gateway

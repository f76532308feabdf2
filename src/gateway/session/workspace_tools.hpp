#pragma once

#include <map>

#include "glovebox/gateway/session/shell.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// All that a tool of the gateway may reach: one session's shell and files.
struct WorkspaceAccess {
  std::shared_ptr<DoorSession> session;
  Shell& shell;
  Workspaces& workspaces;
  const Config& config;
};

using WorkspaceTool = Task<mcp::ToolResult>(const WorkspaceAccess& access, const Fields& fields,
                                            std::stop_token stop);

// The code of each tool whose spec says that the gateway runs it.
const std::map<std::string, WorkspaceTool*>& workspace_tools();

// `name` must be one of those. Any failure is a result.
Task<mcp::ToolResult> run_workspace_tool(const WorkspaceAccess& access, std::string name, Json arguments,
                                         std::stop_token stop);

}  // namespace glovebox::gateway

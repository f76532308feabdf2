#pragma once

#include "glovebox/gateway/session/shell.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

struct WorkspaceAccess {
  std::shared_ptr<DoorSession> session;
  Shell& shell;
  Workspaces& workspaces;
  const Config& config;
};

// run_command, read_file or write_file. Any failure is a result.
Task<mcp::ToolResult> run_workspace_tool(const WorkspaceAccess& access, std::string name, Json arguments,
                                         std::stop_token stop);

}  // namespace glovebox::gateway

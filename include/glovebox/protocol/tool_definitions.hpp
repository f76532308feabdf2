#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "glovebox/protocol/mcp.hpp"

// The tools as the model and /mcp are told of them, from src/protocol/tool_definitions.json.
namespace glovebox {

inline constexpr const char* kRunCommandTool = "run_command";
inline constexpr const char* kReadFileTool = "read_file";
inline constexpr const char* kWriteFileTool = "write_file";

// In order of name, with no `run`.
const std::vector<mcp::Tool>& defined_tools();
mcp::Tool defined_tool(std::string_view name);
std::vector<std::string> argument_names(const mcp::Tool& tool);

// The gateway runs these, and the agent only leads them through the gate.
inline bool is_workspace_tool(std::string_view name) {
  return name == kRunCommandTool || name == kReadFileTool || name == kWriteFileTool;
}

bool changes_browser(std::string_view tool);

}  // namespace glovebox

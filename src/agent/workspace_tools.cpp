#include "workspace_tools.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tool_definitions.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxShownCommandBytes = 1500;

std::string describe_command(const Json& arguments) {
  const std::string command = string_member(arguments, "command");
  const std::string folder = string_member(arguments, "cwd");
  return fmt::format("Run {} in the sandbox{}: {}",
                     command.size() > kMaxShownCommandBytes
                         ? fmt::format("a command of {} bytes, too long to show in full,", command.size())
                         : "this command",
                     folder.empty() ? "" : ", in " + quote(folder), quote(command, kMaxShownCommandBytes));
}

Task<mcp::ToolResult> run_at_door(DoorClient& door, Guard& guard, std::string name, Json arguments) {
  if (name == kRunCommandTool && guard.confirm() >= Confirm::kRisky)
    co_await guard.require_approval(describe_command(arguments));
  if (name == kWriteFileTool && guard.confirm() >= Confirm::kAll)
    co_await guard.require_approval(
        fmt::format("Write the file {}.", quote(string_member(arguments, "path"))));
  const Json result = co_await door.ask("POST", std::string(door::kOpenCallPath), "");
  co_return mcp::ToolResult::from_json(result);
}

}  // namespace

void register_workspace_tools(mcp::Server& server, DoorClient& door, Guard& guard) {
  for (const char* name : {kRunCommandTool, kReadFileTool, kWriteFileTool}) {
    mcp::Tool tool = defined_tool(name);
    // The gateway itself stops the call when the turn is stopped.
    tool.run = [&door, &guard, name](Json arguments, const std::stop_token&) {
      return run_at_door(door, guard, name, std::move(arguments));
    };
    server.add(std::move(tool));
  }
}

}  // namespace glovebox::agent

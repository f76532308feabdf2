#include "agent/session/workspace_tools.hpp"

#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

Task<mcp::ToolResult> run_at_door(DoorClient& door, Guard& guard, const ToolSpec& spec, Json arguments) {
  if (spec.needs_approval(guard.confirm())) co_await guard.require_approval(spec.approval_summary(arguments));
  const Json result = co_await door.ask("POST", std::string(door::kOpenCallPath), "");
  co_return mcp::ToolResult::from_json(result);
}

}  // namespace

void register_workspace_tools(mcp::Server& server, DoorClient& door, Guard& guard) {
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kGateway)) {
    mcp::Tool tool = spec->definition();
    // The gateway itself stops the call when the turn is stopped.
    tool.run = [&door, &guard, spec](Json arguments, const std::stop_token&) {
      return run_at_door(door, guard, *spec, std::move(arguments));
    };
    server.add(std::move(tool));
  }
}

}  // namespace glovebox::agent

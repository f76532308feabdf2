#include "agent/session/workspace_tools.hpp"

#include <fmt/format.h>

#include "agent/session/script_tool.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tools.hpp"
#include "glovebox/protocol/workspace.hpp"

namespace glovebox::agent {
namespace {

Task<mcp::ToolResult> run_at_door(DoorClient& door, SessionGuard& guard, Browser& browser, TurnContext& turn,
                                  const ToolSpec& spec, Json arguments) {
  if (spec.needs_approval(guard.confirm(), guard.scripts_have_web()))
    co_await guard.require_approval(spec.approval_summary(arguments));
  if (spec.makes_actions) co_return co_await serve_script(turn, door, browser, guard);
  const Json result = co_await door.ask("POST", std::string(door::kOpenCallPath), "");
  co_return mcp::ToolResult::from_json(result);
}

}  // namespace

void register_workspace_tools(mcp::Server& server, DoorClient& door, SessionGuard& guard, Browser& browser,
                              const CurrentTurn& turn) {
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kGateway)) {
    mcp::Tool tool = spec->definition();
    // The gateway itself stops the call when the turn is stopped.
    tool.run = [&door, &guard, &browser, turn, spec](Json arguments, const std::stop_token&) {
      return run_at_door(door, guard, browser, turn(), *spec, std::move(arguments));
    };
    server.add(std::move(tool));
  }
}

Task<std::string> list_workspace(DoorClient& door) {
  const Json listed = co_await door.ask("GET", std::string(door::kFilesPath), "");
  std::string text;
  int count = 0;
  for (const WorkspaceEntry& file : listed.get<std::vector<WorkspaceEntry>>()) {
    text += ++count > door::kMaxFilesTold ? "(and more)\n"
                                          : fmt::format("{} ({} bytes)\n", quote(file.path), file.size);
  }
  co_return text;
}

}  // namespace glovebox::agent

#include "agent/browser/toolbox/tool.hpp"

namespace glovebox::agent::browser_hover {

inline ToolSpec spec() {
  return {
      .name = "browser_hover",
      .description = "Move the mouse over a target.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"target": {"type": "string"}, "within": {"type": "string"}},
        "required": ["target"]
      })"),
      .position = 7,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever, .target_use = "click"},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  Json action = {{"kind", "hover"}, {"use", "click"}, {"target", fields.required_string("target")}};
  box.copy_target(fields, action);
  return box.act(std::move(action), std::move(stop));
}
#endif

}  // namespace glovebox::agent::browser_hover

#include "agent/browser/toolbox/tool.hpp"

namespace glovebox::agent::browser_drag {

inline ToolSpec spec() {
  return {
      .name = "browser_drag",
      .description = "Drag one target, or point such as 120,340, to another.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"from": {"type": "string"}, "to": {"type": "string"}},
        "required": ["from", "to"]
      })"),
      .position = 8,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const std::string from = fields.required_string("from");
  const std::string to = fields.required_string("to");
  co_await box.reporter().require_page(stop);
  ActionOutcome outcome = co_await box.actions().drag(from, to, stop);
  co_return co_await box.reporter().report(std::move(outcome), stop);
}
#endif

}  // namespace glovebox::agent::browser_drag

#include "agent/browser/toolbox/tool.hpp"

namespace glovebox::agent::browser_scroll {

inline ToolSpec spec() {
  return {
      .name = "browser_scroll",
      .description = "Scroll the page or a target's area by a screen.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "direction": {"type": "string", "enum": ["up", "down", "left", "right"]},
          "target": {"type": "string"},
          "within": {"type": "string"}
        },
        "required": ["direction"]
      })"),
      .position = 9,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .repeats_after_restart = true,
      .runs_despite_loss = true,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto direction = fields.choice("direction", {"up", "down", "left", "right"});
  if (!direction) throw fields.error("direction", "is required. Give one of up, down, left, right.");
  Json action = {{"kind", "scroll"}, {"use", "any"}, {"direction", *direction}};
  box.copy_target(fields, action);
  return box.act(std::move(action), std::move(stop));
}
#endif

}  // namespace glovebox::agent::browser_scroll

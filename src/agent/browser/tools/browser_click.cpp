#include <cmath>

#include "agent/browser/toolbox/tool.hpp"

namespace glovebox::agent::browser_click {

inline ToolSpec spec() {
  return {
      .name = "browser_click",
      .description = "Click a target, or the point x, y of a screenshot.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "target": {"type": "string"},
          "within": {"type": "string"},
          "x": {"type": "number"},
          "y": {"type": "number"},
          "button": {"type": "string", "enum": ["left", "right", "middle"]},
          "count": {"type": "integer"},
          "hold_s": {"type": "number"},
          "modifiers": {"type": "array", "items": {"type": "string", "enum": ["Alt", "Control", "Meta", "Shift"]}}
        }
      })"),
      .position = 4,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      // A point cannot be checked against a page.
      .replay = {.mode = Replay::kRecorded,
                 .only_if = [](const Json& input) { return input.contains("target"); },
                 .commits = Commits::kOnButtons,
                 .target_use = "click"},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr double kMaxHoldSeconds = 30;

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  Json action = {{"kind", "click"},
                 {"use", "click"},
                 {"button", fields.choice("button", {"left", "right", "middle"}).value_or("left")},
                 {"clicks", fields.integer("count", 1, 3).value_or(1)},
                 {"held", fields.strings("modifiers").value_or(std::vector<std::string>())}};
  if (const double hold = fields.number("hold_s", 0, kMaxHoldSeconds).value_or(0); hold > 0) {
    if (action["clicks"] != 1) throw fields.error("hold_s", R"(is for one press. Leave "count" out.)");
    box.require_current_extension(R"("hold_s")");
    action["holdMs"] = std::lround(hold * 1000);
  }
  const auto x = fields.number("x", 0, 100'000);
  const auto y = fields.number("y", 0, 100'000);
  const bool has_target = box.copy_target(fields, action);
  if (!has_target && x && y) {
    action.update({{"x", *x}, {"y", *y}});
  } else if (!has_target || x || y) {
    throw fields.error("target", R"(is required, or else both "x" and "y".)");
  }
  return box.act(std::move(action), std::move(stop));
}
#endif

}  // namespace glovebox::agent::browser_click

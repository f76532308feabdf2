#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_evaluate {

inline ToolSpec spec() {
  return {
      .name = "browser_evaluate",
      .description = "Run JavaScript in the page, for its value as JSON. A last resort.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"script": {"type": "string"}},
        "required": ["script"]
      })"),
      .position = 16,
      .grants = {Grant::kEvaluate},
      .runs_page_script = true,
      .approval = ToolApproval::kAsksItself,
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const std::string script = fields.required_string("script");
  co_await box.reporter().require_page(stop);
  co_await box.approve(Confirm::kRisky, "Run the script " + quote(script, 1500));
  ActionOutcome outcome{.text = "Ran the script, but a dialog or another page came before its value."};
  try {
    const Json value = co_await box.page().evaluate(script, stop);
    const std::string json = to_text(value);
    mcp::ToolResult result = mcp::ToolResult::success("Ran the script.\n" + clip(json, kResultBudget - 100));
    if (json.size() <= kResultBudget) result.structured = {{"value", value}};
    co_return result;
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
  }
  co_return co_await box.reporter().report(std::move(outcome), stop);
}
#endif

}  // namespace glovebox::agent::browser_evaluate

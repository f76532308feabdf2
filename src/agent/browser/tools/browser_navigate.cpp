#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_navigate {

inline ToolSpec spec() {
  return {
      .name = "browser_navigate",
      .description = "Open an http(s) URL, or go back, forward or reload. Returns a snapshot.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {"url": {"type": "string"}, "go": {"type": "string", "enum": ["back", "forward", "reload"]}}
      })"),
      .position = 1,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      .runs_despite_loss = true,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto go = fields.choice("go", {"back", "forward", "reload"});
  if (go.has_value() == (fields.find("url") != nullptr))
    throw fields.error("url", R"(or "go" is required, but not both.)");
  box.page().news().failed_navigation.reset();
  if (!go) {
    const std::string url = normalize_url(fields.required_string("url"));
    co_await box.approve(Confirm::kAll, "Open " + quote(url, 500));
    co_await box.page().navigate(url, stop);
    co_return co_await box.arrive("Opened", stop);
  }
  HistoryStep step = *go == "back" ? HistoryStep::kBack : HistoryStep::kForward;
  if (*go == "reload") step = HistoryStep::kReload;
  if (step == HistoryStep::kReload && box.page().activity().from_submission) {
    co_await box.approve(Confirm::kRisky, "Reload the page, which sends its form again");
  } else {
    const std::string what = step == HistoryStep::kReload ? "Reload the page" : "Go " + *go;
    co_await box.approve(Confirm::kAll, what);
  }
  const bool went = co_await box.page().go(step, stop);
  if (!went) throw Error(ErrorCode::kRefused, fmt::format("This tab has no page to go {} to.", *go));
  const std::string verb = *go == "reload" ? "Reloaded" : fmt::format("Went {} to", *go);
  co_return co_await box.arrive(verb, stop);
}
#endif

}  // namespace glovebox::agent::browser_navigate

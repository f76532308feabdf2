#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_tabs {

inline ToolSpec spec() {
  return {
      .name = "browser_tabs",
      .description = "Manage tabs.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "action": {"type": "string", "enum": ["list", "open", "select", "close"]},
          "tab_id": {"type": "string"},
          "url": {"type": "string"}
        },
        "required": ["action"]
      })"),
      .position = 12,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kAsksItself,
      // A tab's id cannot be checked against a page.
      .runs_despite_loss = true,
      .replay = {.mode = Replay::kSkipped,
                 .only_if = [](const Json& input) { return member(input, "action") == "list"; }},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

Task<std::string> list_tabs(Toolbox& box) {
  const std::vector<TabInfo> open = co_await box.page().tabs();
  std::string text =
      fmt::format("{} open:", open.size() == 1 ? "1 tab is" : fmt::format("{} tabs are", open.size()));
  for (const TabInfo& tab : open) {
    text += fmt::format("\n{} {} {}{}", tab.id, quote(tab.title, 80), clip(tab.url, 200),
                        tab.current ? " (current)" : "");
  }
  co_return text;
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const auto action = fields.choice("action", {"list", "open", "select", "close"});
  if (!action) throw fields.error("action", "is required. Give one of list, open, select, close.");
  if (*action == "list") {
    const std::string list = co_await list_tabs(box);
    co_return mcp::ToolResult::success(list);
  }
  const std::vector<TabInfo> open = co_await box.page().tabs();
  if (*action == "open") {
    const auto typed = fields.string("url");
    const std::string url = typed ? normalize_url(*typed) : "";
    if (open.size() >= kMaxTabs)
      throw Error(ErrorCode::kRefused, fmt::format("{} tabs are open. Close one first.", kMaxTabs));
    const std::string what = typed ? "Open a tab at " + quote(url, 500) : "Open a blank tab";
    co_await box.approve(Confirm::kAll, what);
    co_await box.page().open_tab();
    if (!typed) {
      ActionOutcome blank{.text = fmt::format("Opened the blank tab {}.", box.page().activity().tab_id)};
      co_return co_await box.reporter().report(std::move(blank), stop);
    }
    co_await box.page().navigate(url, stop);
    co_return co_await box.arrive(fmt::format("Opened tab {} at", box.page().activity().tab_id), stop);
  }
  const std::string id = *action == "select" ? fields.required_string("tab_id")
                                             : fields.string("tab_id").value_or(box.page().activity().tab_id);
  if (std::ranges::find(open, id, &TabInfo::id) == open.end()) {
    const std::string list = co_await list_tabs(box);
    throw fields.error("tab_id", fmt::format("names no tab: {}. {}", quote(id), list));
  }
  const std::string what = fmt::format("{} the tab {}", *action == "select" ? "Switch to" : "Close",
                                       quote(std::ranges::find(open, id, &TabInfo::id)->title, 80));
  co_await box.approve(Confirm::kAll, what);
  ActionOutcome outcome;
  if (*action == "select") {
    co_await box.page().select_tab(id);
    outcome.text = fmt::format("Selected tab {}.", id);
    box.reporter().forget();
  } else {
    co_await box.page().close_tab(id);
    outcome.text = fmt::format("Closed tab {}.\nThe current tab is {}.", id, box.page().activity().tab_id);
  }
  co_return co_await box.reporter().report(std::move(outcome), stop);
}
#endif

}  // namespace glovebox::agent::browser_tabs

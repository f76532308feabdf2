#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/tools/toolbox.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kNavigationLimit = std::chrono::seconds(30);
constexpr auto kDownloadNoticeLimit = std::chrono::milliseconds(500);
constexpr double kDefaultWaitSeconds = 10;

}  // namespace

Toolbox::Result Toolbox::navigate(const Fields& fields, std::stop_token stop) {
  const auto go = fields.choice("go", {"back", "forward", "reload"});
  if (go.has_value() == (fields.find("url") != nullptr))
    throw fields.error("url", R"(or "go" is required, but not both.)");
  page_.news().failed_navigation.reset();
  if (!go) {
    const std::string url = normalize_url(fields.required_string("url"));
    co_await approve(Confirm::kAll, "Open " + quote(url, 500));
    co_await page_.navigate(url, stop);
    co_return co_await arrive("Opened", stop);
  }
  HistoryStep step = *go == "back" ? HistoryStep::kBack : HistoryStep::kForward;
  if (*go == "reload") step = HistoryStep::kReload;
  if (step == HistoryStep::kReload && page_.activity().from_submission) {
    co_await approve(Confirm::kRisky, "Reload the page, which sends its form again");
  } else {
    const std::string what = step == HistoryStep::kReload ? "Reload the page" : "Go " + *go;
    co_await approve(Confirm::kAll, what);
  }
  const bool went = co_await page_.go(step, stop);
  if (!went) throw Error(ErrorCode::kRefused, fmt::format("This tab has no page to go {} to.", *go));
  const std::string verb = *go == "reload" ? "Reloaded" : fmt::format("Went {} to", *go);
  co_return co_await arrive(verb, stop);
}

Toolbox::Result Toolbox::arrive(std::string verb, std::stop_token stop) {
  const Deadline deadline = after(kNavigationLimit);
  Activity now = page_.activity();
  for (bool in_time = true; in_time && now.loading == Loading::kAwaitingServer && !now.dialog;
       now = page_.activity()) {
    in_time = co_await page_.wait_for_event(deadline, stop);
  }
  const News& news = page_.news();
  const auto came_to_nothing = [&] {
    return !now.arrived && !now.dialog && !news.failed_navigation && news.downloads.empty() &&
           news.begun_downloads.empty();
  };
  // A download is announced just after the load that it replaces has ended.
  const Deadline announced = after(kDownloadNoticeLimit);
  for (bool in_time = true; in_time && came_to_nothing(); now = page_.activity()) {
    in_time = co_await page_.wait_for_event(announced, stop);
  }
  std::optional<Listing> listing;
  if (now.loading != Loading::kAwaitingServer) listing = co_await reporter_.settle(Json(), stop);
  now = page_.activity();
  const bool unreachable = news.failed_navigation && news.failed_navigation->status == 0;
  Outcome outcome{.text = fmt::format("{} {}.", verb, clip(now.url, 300))};
  if (auto failure = reporter_.take_navigation_failure()) {
    outcome = {.text = std::move(*failure), .failed = true};
  } else if (now.loading == Loading::kAwaitingServer || (now.dialog && now.dialog->type == "beforeunload")) {
    outcome = {.text = "The page has not opened yet.", .failed = true};
  } else if (!news.downloads.empty() || !news.begun_downloads.empty()) {
    outcome.text = "Started a download.";
  } else if (came_to_nothing()) {
    outcome = {.text = "The server sent no page, so the tab shows what it did before.", .failed = true};
  }
  if (unreachable) listing.reset();
  if (now.arrived) reporter_.forget();
  co_return co_await reporter_.report_settled(std::move(outcome), std::move(listing));
}

Task<std::string> Toolbox::list_tabs() {
  const std::vector<TabInfo> open = co_await page_.tabs();
  std::string text =
      fmt::format("{} open:", open.size() == 1 ? "1 tab is" : fmt::format("{} tabs are", open.size()));
  for (const TabInfo& tab : open) {
    text += fmt::format("\n{} {} {}{}", tab.id, quote(tab.title, 80), clip(tab.url, 200),
                        tab.current ? " (current)" : "");
  }
  co_return text;
}

Toolbox::Result Toolbox::tabs(const Fields& fields, std::stop_token stop) {
  const auto action = fields.choice("action", {"list", "open", "select", "close"});
  if (!action) throw fields.error("action", "is required. Give one of list, open, select, close.");
  if (*action == "list") {
    const std::string list = co_await list_tabs();
    co_return mcp::ToolResult::success(list);
  }
  const std::vector<TabInfo> open = co_await page_.tabs();
  if (*action == "open") {
    const auto typed = fields.string("url");
    const std::string url = typed ? normalize_url(*typed) : "";
    if (open.size() >= kMaxTabs)
      throw Error(ErrorCode::kRefused, fmt::format("{} tabs are open. Close one first.", kMaxTabs));
    const std::string what = typed ? "Open a tab at " + quote(url, 500) : "Open a blank tab";
    co_await approve(Confirm::kAll, what);
    co_await page_.open_tab();
    if (!typed) {
      Outcome blank{.text = fmt::format("Opened the blank tab {}.", page_.activity().tab_id)};
      co_return co_await reporter_.report(std::move(blank), stop);
    }
    co_await page_.navigate(url, stop);
    co_return co_await arrive(fmt::format("Opened tab {} at", page_.activity().tab_id), stop);
  }
  const std::string id = *action == "select" ? fields.required_string("tab_id")
                                             : fields.string("tab_id").value_or(page_.activity().tab_id);
  if (std::ranges::find(open, id, &TabInfo::id) == open.end()) {
    const std::string list = co_await list_tabs();
    throw fields.error("tab_id", fmt::format("names no tab: {}. {}", quote(id), list));
  }
  const std::string what = fmt::format("{} the tab {}", *action == "select" ? "Switch to" : "Close",
                                       quote(std::ranges::find(open, id, &TabInfo::id)->title, 80));
  co_await approve(Confirm::kAll, what);
  Outcome outcome;
  if (*action == "select") {
    co_await page_.select_tab(id);
    outcome.text = fmt::format("Selected tab {}.", id);
    reporter_.forget();
  } else {
    co_await page_.close_tab(id);
    outcome.text = fmt::format("Closed tab {}.\nThe current tab is {}.", id, page_.activity().tab_id);
  }
  co_return co_await reporter_.report(std::move(outcome), stop);
}

Toolbox::Result Toolbox::dialog(const Fields& fields, std::stop_token stop) {
  const auto accept = fields.boolean("accept");
  if (!accept) throw fields.error("accept", "is required. Give true or false.");
  const std::optional<Dialog> open = page_.activity().dialog;
  if (!open)
    throw Error(ErrorCode::kRefused,
                "No dialog is open. For one that is part of the page, click its button.");
  const auto text = fields.string("text");
  if (text && !text->empty() && open->type != "prompt") {
    throw fields.error(
        "text", fmt::format("is for a prompt, but this dialog is of the type {}. Leave it out.", open->type));
  }
  co_await approve_dialog(*open, *accept, text.value_or(""));
  co_await page_.answer_dialog(*accept, text.value_or(open->default_text));
  Outcome outcome{.text = fmt::format("{} the {} dialog.", *accept ? "Accepted" : "Dismissed", open->type),
                  .gave_input = true};
  co_return co_await reporter_.report(std::move(outcome), stop);
}

Toolbox::Result Toolbox::wait(const Fields& fields, std::stop_token stop) {
  const bool until_gone = fields.find("gone") != nullptr;
  const bool for_text = until_gone || fields.find("text") != nullptr;
  if (until_gone && fields.find("text") != nullptr)
    throw fields.error("text", R"(and "gone" cannot go together. Give one.)");
  const std::string text = for_text ? fields.required_string(until_gone ? "gone" : "text") : "";
  const double timeout = fields.number("timeout_s", 0, 60).value_or(kDefaultWaitSeconds);
  const Deadline deadline = after(seconds(timeout));

  bool met = false;
  for (bool in_time = true; in_time && !met && !page_.activity().dialog; in_time = Clock::now() < deadline) {
    const Activity now = page_.activity();
    if (!for_text || now.loading == Loading::kAwaitingServer) {
      met = now.loading == Loading::kDone && now.open_requests.empty() && now.downloads == 0;
      if (!met) co_await page_.wait_for_event(deadline, stop);
      continue;
    }
    try {
      const bool shown = co_await script_.shows_text(text, stop);
      met = shown != until_gone;
      if (!met) co_await script_.call(script_.main_frame(), "nextChange", Json::object(), stop);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
    }
  }
  std::string state = met ? "The page has loaded" : "The page is still loading";
  if (for_text && until_gone)
    state = fmt::format("The text {} is {}", quote(text), met ? "gone" : "still there");
  if (for_text && !until_gone)
    state = fmt::format("The text {} is {}on the page", quote(text), met ? "" : "not ");
  const bool timed_out = !met && !page_.activity().dialog;
  Outcome outcome{.text = state + (timed_out ? fmt::format(" after {} s.", timeout) : "."), .failed = !met};
  std::optional<Listing> listing;
  if (page_.activity().loading != Loading::kAwaitingServer) listing = co_await reporter_.settle(Json(), stop);
  co_return co_await reporter_.report_settled(std::move(outcome), std::move(listing));
}

}  // namespace glovebox::agent

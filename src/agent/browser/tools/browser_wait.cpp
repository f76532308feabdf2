#include <fmt/format.h>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_wait {

inline ToolSpec spec() {
  return {
      .name = "browser_wait",
      .description =
          "Wait until text shows or is gone; with neither, until loading and downloads end. Actions already "
          "wait for their own effects.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "text": {"type": "string"},
          "gone": {"type": "string"},
          "timeout_s": {"type": "number", "description": "Default 10, at most 60"}
        }
      })"),
      .position = 10,
      .read_only = true,
      .works_in_users_tab = true,
      .works_with_secrets = true,
      .approval = ToolApproval::kNever,
      // It may be waiting for the very thing that the person comes to do.
      .yields_to_takeover = true,
      .replay = {.mode = Replay::kRecorded, .commits = Commits::kNever, .only_waits = true},
  };
}

#ifndef GLOVEBOX_SPECS_ONLY
namespace {

constexpr double kDefaultWaitSeconds = 10;

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  const bool until_gone = fields.find("gone") != nullptr;
  const bool for_text = until_gone || fields.find("text") != nullptr;
  if (until_gone && fields.find("text") != nullptr)
    throw fields.error("text", R"(and "gone" cannot go together. Give one.)");
  const std::string text = for_text ? fields.required_string(until_gone ? "gone" : "text") : "";
  const double timeout = fields.number("timeout_s", 0, 60).value_or(kDefaultWaitSeconds);
  const Deadline deadline = after(seconds(timeout));

  bool met = false;
  for (bool in_time = true; in_time && !met && !box.page().activity().dialog;
       in_time = Clock::now() < deadline) {
    const Activity now = box.page().activity();
    if (!for_text || now.loading == Loading::kAwaitingServer) {
      met = now.loading == Loading::kDone && now.open_requests.empty() && now.downloads == 0;
      if (!met) co_await box.page().wait_for_event(deadline, stop);
      continue;
    }
    try {
      const bool shown = co_await box.script().shows_text(text, stop);
      met = shown != until_gone;
      if (!met) co_await box.script().call(box.script().main_frame(), "nextChange", Json::object(), stop);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kPageChanged && problem.code() != ErrorCode::kDialogOpen) throw;
    }
  }
  std::string state = met ? "The page has loaded" : "The page is still loading";
  if (for_text && until_gone)
    state = fmt::format("The text {} is {}", quote(text), met ? "gone" : "still there");
  if (for_text && !until_gone)
    state = fmt::format("The text {} is {}on the page", quote(text), met ? "" : "not ");
  const bool timed_out = !met && !box.page().activity().dialog;
  ActionOutcome outcome{.text = state + (timed_out ? fmt::format(" after {} s.", timeout) : "."),
                        .failed = !met};
  std::optional<Listing> listing;
  if (box.page().activity().loading != Loading::kAwaitingServer)
    listing = co_await box.reporter().settle(Json(), stop);
  co_return co_await box.reporter().report_settled(std::move(outcome), std::move(listing));
}
#endif

}  // namespace glovebox::agent::browser_wait

#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/toolbox/tool.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent::browser_wait {

inline ToolSpec spec() {
  return {
      .name = "browser_wait",
      .description =
          "Wait until text shows or is gone, or else until the page is quiet. Actions wait by themselves.",
      .input_schema = parse_own_json(R"({
        "type": "object",
        "properties": {
          "text": {"type": "string"},
          "gone": {"type": "string"},
          "timeout_s": {"type": "number", "description": "Default 10"}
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
constexpr Duration kLookPause = std::chrono::milliseconds(150);
// How long a page must stay the same to count as quiet: longer for one that has changed after long pauses.
constexpr Duration kLeastStillness = std::chrono::seconds(1);
constexpr Duration kMostStillness = std::chrono::seconds(3);

struct Waited {
  bool met = false;
  std::string state;  // a sentence, without its full stop
  bool is_in_draft = false;
};

// What the page says in all its frames, and what in it shows that it is at work.
struct PageState {
  std::string text;
  std::string busy;
};

bool is_interruption(const Error& problem) {
  return problem.code() == ErrorCode::kPageChanged || problem.code() == ErrorCode::kDialogOpen;
}

bool has_loaded(const Activity& now) {
  return now.loading == Loading::kDone && now.open_requests.empty() && now.downloads == 0;
}

// Nothing if the page is between two documents.
Task<std::optional<PageState>> look_at_page(Toolbox& box, std::stop_token stop) {
  Json request = {{"forQuiet", true}};
  PageState state;
  try {
    const auto visits = co_await box.script().call_visible_frames("plainText", std::move(request), stop);
    for (const ScriptClient::Visit& visit : visits) {
      state.text += string_member(visit.reply, "text");
      if (state.busy.empty()) state.busy = string_member(visit.reply, "busy");
    }
  } catch (const Error& problem) {
    if (!is_interruption(problem)) throw;
    co_return std::nullopt;
  }
  co_return state;
}

// It compares what the page says, so a redraw with the same words or an endless animation is no change.
Task<Waited> wait_for_quiet(Toolbox& box, Deadline deadline, std::stop_token stop) {
  std::optional<PageState> last;
  Deadline still_since = Clock::now();
  Duration needed = kLeastStillness;
  bool has_changed = false;
  for (bool in_time = true; in_time && !box.page().activity().dialog;) {
    const Deadline asked = Clock::now();
    in_time = asked < deadline;
    if (!has_loaded(box.page().activity())) {
      last.reset();
      co_await box.page().wait_for_event(deadline, stop);
      continue;
    }
    std::optional<PageState> state = co_await look_at_page(box, stop);
    if (!state || !last || state->text != last->text || state->busy != last->busy) {
      if (last) needed = std::clamp(3 * (asked - still_since), needed, kMostStillness);
      has_changed = has_changed || last.has_value();
      still_since = Clock::now();
    }
    last = std::move(state);
    // At the time limit, a page that was never seen to change is as quiet as could be found out.
    const bool is_still =
        asked - still_since >= (in_time ? needed : kLeastStillness) || (!in_time && !has_changed);
    if (last && last->busy.empty() && is_still && has_loaded(box.page().activity()))
      co_return Waited{true, "The page has loaded and is quiet"};
    co_await sleep_for(std::clamp(deadline - Clock::now(), Duration::zero(), kLookPause), stop);
    if (stop.stop_requested()) throw stopped_error();
  }
  if (!last || !has_loaded(box.page().activity())) co_return Waited{false, "The page is still loading"};
  if (last->busy.empty()) co_return Waited{false, "The page is still changing"};
  co_return Waited{false, fmt::format("The page is still busy ({})", last->busy)};
}

Task<Waited> wait_for_text(Toolbox& box, std::string text, bool until_gone, Deadline deadline,
                           std::stop_token stop) {
  bool met = false;
  bool is_in_draft = false;
  for (bool in_time = true; in_time && !met && !box.page().activity().dialog;
       in_time = Clock::now() < deadline) {
    if (box.page().activity().loading == Loading::kAwaitingServer) {
      co_await box.page().wait_for_event(deadline, stop);
      continue;
    }
    try {
      const bool shown = co_await box.script().shows_text(text, false, stop);
      met = shown != until_gone;
      if (!met) co_await box.script().call(box.script().main_frame(), "nextChange", Json::object(), stop);
      const bool is_last_look = met || Clock::now() >= deadline;
      if (!shown && is_last_look) is_in_draft = co_await box.script().shows_text(text, true, stop);
    } catch (const Error& problem) {
      if (!is_interruption(problem)) throw;
    }
  }
  const char* state = until_gone ? (met ? "gone" : "still there") : (met ? "on the page" : "not on the page");
  co_return Waited{met, fmt::format("The text {} is {}", quote(text), state), is_in_draft};
}

struct Wish {
  std::optional<std::string> text;  // none for a quiet page
  bool until_gone = false;
  double timeout_s = 0;
};

Task<mcp::ToolResult> wait_and_report(Toolbox& box, Wish wish, Deadline deadline, std::stop_token stop) {
  Waited waited;
  if (wish.text) {
    waited = co_await wait_for_text(box, *wish.text, wish.until_gone, deadline, stop);
  } else {
    waited = co_await wait_for_quiet(box, deadline, stop);
  }
  const bool timed_out = !waited.met && !box.page().activity().dialog;
  ActionOutcome outcome{
      .text = waited.state + (timed_out ? fmt::format(" after {} s.", wish.timeout_s) : "."),
      .failed = !waited.met};
  if (waited.is_in_draft) outcome.text += "\nIt is only in a field or an editor, where it does not count.";
  std::optional<Listing> listing;
  if (box.page().activity().loading != Loading::kAwaitingServer)
    listing = co_await box.reporter().settle(Json(), stop);
  co_return co_await box.reporter().report_settled(std::move(outcome), std::move(listing));
}

}  // namespace

Task<mcp::ToolResult> run(Toolbox& box, const Fields& fields, std::stop_token stop) {
  Wish wish;
  wish.until_gone = fields.find("gone") != nullptr;
  if (wish.until_gone && fields.find("text") != nullptr)
    throw fields.error("text", R"(and "gone" cannot go together. Give one.)");
  wish.timeout_s = fields.number("timeout_s", 0, 60).value_or(kDefaultWaitSeconds);
  if (wish.until_gone || fields.find("text") != nullptr)
    wish.text = fields.required_string(wish.until_gone ? "gone" : "text");
  const Deadline deadline = after(seconds(wish.timeout_s));
  // A heavy application answers nothing while it starts, which is the very thing to wait out.
  for (bool in_time = true; in_time; in_time = Clock::now() < deadline) {
    try {
      co_return co_await wait_and_report(box, wish, deadline, stop);
    } catch (const Error& problem) {
      if (problem.code() != ErrorCode::kPageHung) throw;
    }
    co_await sleep_for(kLookPause, stop);
    if (stop.stop_requested()) throw stopped_error();
  }
  throw Error(ErrorCode::kPageHung,
              fmt::format("The page is still not responding after {} s. Wait longer, or use browser_navigate "
                          "to reload it or go on.",
                          wish.timeout_s));
}
#endif

}  // namespace glovebox::agent::browser_wait

#include "agent/browser/chromium/put_back.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// A page may draw its form, or add a frame, some time after it has loaded.
constexpr auto kPageWait = std::chrono::milliseconds(3000);
constexpr auto kFieldWait = std::chrono::milliseconds(500);
constexpr auto kFramePause = std::chrono::milliseconds(50);

// The value is said too, so that a caller can enter it again.
Loss lost_field(const std::string& tab, const Json& field, const std::string& why) {
  const Json& value = member(field, "value");
  std::string held;
  if (value.is_string()) held = quote(value.get<std::string>(), 100);
  if (value.is_boolean() || value.is_array()) held = clip(to_text(value), 100);
  const std::string own_reason = string_member(field, "whyLost");
  return {
      .text = fmt::format("In tab {}, {} lost its value{}, as {}.", tab, string_member(field, "description"),
                          held.empty() ? "" : " " + held, own_reason.empty() ? why : own_reason),
      .holds_back = true,
      .tab = tab,
      .field = name_of_field(field)};
}

void rethrow_if_fatal(const Error& problem) {
  if (problem.code() == ErrorCode::kBrowserLost) throw Error(problem);
}

// The frame that shows the draft's page, so never one of another site. Empty if there is none.
Task<FrameId> find_frame(ChromiumPage& page, Toolbox& tools, const Json& draft, Deadline deadline) {
  if (string_member(draft, "order").empty()) co_return tools.script().main_frame();
  for (;;) {
    std::vector<FrameId> alike;
    const std::vector<Frame> frames = page.frames();
    for (const Frame& frame : frames) {
      if (frame.parent.empty()) continue;
      try {
        const Json place =
            co_await tools.script().call(frame.id, "placeOfFrame", Json::object(), std::stop_token());
        if (member(place, "page") != member(draft, "page")) continue;
        if (member(place, "order") == member(draft, "order")) co_return frame.id;
        alike.push_back(frame.id);
      } catch (const Error& problem) {
        rethrow_if_fatal(problem);
      }
    }
    // The frames of a page need not be made in the same order each time.
    if (Clock::now() >= deadline) co_return alike.size() == 1 ? alike.front() : FrameId();
    co_await sleep_for(kFramePause);
  }
}

// Returns why the field was not set, or "".
Task<std::string> set_field(ChromiumPage& page, Toolbox& tools, FrameId frame, const Json& field,
                            Duration wait) {
  const std::stop_token never;
  try {
    Json request = {{"field", field}, {"waitMs", wait / std::chrono::milliseconds(1)}};
    const Json found = co_await tools.script().call(std::move(frame), "findField", std::move(request), never);
    if (member(found, "isSet") == true) co_return "";
    if (!found.contains("ref")) co_return "the page does not show that field now";
    Json action = {{"kind", field.contains("markup") ? "insertMarkup" : "fill"},
                   {"use", "fill"},
                   {"target", member(found, "ref")},
                   {"value", member(field, "value")},
                   {"markup", member(field, "markup")},
                   {"batch", new_id("fill")}};
    page.begin_action();
    const OnExit end([&page] { page.end_action(); });
    const ActionOutcome outcome = co_await tools.actions().perform(std::move(action), never);
    if (page.activity().dialog) {
      co_await page.answer_dialog(false, "");
      co_return "the page asked a question about it";
    }
    // The next field's options may be on their way.
    co_await tools.reporter().wait_for_page(kFieldWait, never);
    co_return outcome.failed ? "the page did not take it again" : "";
  } catch (const Error& problem) {
    rethrow_if_fatal(problem);
  }
  co_return "the page did not answer";
}

// For each field, why it was not set, or "".
Task<std::vector<std::string>> set_fields(ChromiumPage& page, Toolbox& tools, const Json& draft,
                                          Deadline deadline) {
  const Deadline drawn_by = after(kPageWait);
  const FrameId frame = co_await find_frame(page, tools, draft, drawn_by);
  const Json& fields = member(draft, "fields");
  std::vector<std::string> faults;
  for (const Json& field : fields) {
    std::string fault = frame.empty() ? "its frame did not come back" : string_member(field, "whyLost");
    if (fault.empty() && Clock::now() >= deadline) fault = "the time for filling in ran out";
    const Duration wait = std::max<Duration>(drawn_by - Clock::now(), kFieldWait);
    if (fault.empty()) fault = co_await set_field(page, tools, frame, field, wait);
    faults.push_back(std::move(fault));
  }
  co_return faults;
}

// For each field, whether it shows what it did.
Task<Json> check_fields(ChromiumPage& page, Toolbox& tools, const Json& draft) {
  try {
    const FrameId frame = co_await find_frame(page, tools, draft, Clock::now());
    Json request = {{"fields", member(draft, "fields")}};
    const Json reply =
        co_await tools.script().call(frame, "checkFields", std::move(request), std::stop_token());
    co_return member(reply, "holds");
  } catch (const Error& problem) {
    rethrow_if_fatal(problem);
  }
  co_return Json::array();
}

}  // namespace

std::string name_of_field(const Json& field) {
  const Json& mark = member(field, "mark");
  return to_text(Json::array({member(mark, "kind"), member(mark, "name"), member(mark, "row")}));
}

std::vector<Loss> lose_fields(const std::string& tab, const Json& drafts, const std::string& why) {
  std::vector<Loss> losses;
  for (const Json& draft : drafts) {
    for (const Json& field : member(draft, "fields")) losses.push_back(lost_field(tab, field, why));
  }
  return losses;
}

Task<std::vector<Loss>> put_fields_back(ChromiumPage& page, Toolbox& tools, const Json& drafts,
                                        Deadline deadline) {
  const std::string tab = page.activity().tab_id;
  std::vector<std::vector<std::string>> faults(drafts.size());
  for (std::size_t at = 0; at < drafts.size(); ++at) {
    if (!member(drafts[at], "fields").empty())
      faults[at] = co_await set_fields(page, tools, drafts[at], deadline);
  }
  std::vector<Loss> losses;
  for (std::size_t at = 0; at < drafts.size(); ++at) {
    if (faults[at].empty()) continue;
    const Json holds = co_await check_fields(page, tools, drafts[at]);
    for (std::size_t index = 0; index < faults[at].size(); ++index) {
      const Json& field = member(drafts[at], "fields").at(index);
      const std::string& fault = faults[at][index];
      // A later field may have brought one that failed into line.
      const bool shows = index < holds.size() && holds[index] == true;
      if (shows && (fault.empty() || member(field, "hidesValue") != true)) continue;
      losses.push_back(lost_field(tab, field, fault.empty() ? "the page changed it again" : fault));
    }
    if (member(drafts[at], "isOverLimit") == true) {
      losses.push_back({.text = fmt::format("In tab {}, fields after the first 500 lost their values.", tab),
                        .holds_back = true,
                        .tab = tab});
    }
  }
  co_return losses;
}

Task<std::vector<Loss>> put_views_back(ChromiumPage& page, Toolbox& tools, const Json& drafts) {
  const std::string tab = page.activity().tab_id;
  bool is_scrolled = true;
  // The main frame comes last, as filling or focusing a frame's field may scroll it.
  for (auto draft = drafts.rbegin(); draft != drafts.rend(); ++draft) {
    Json reply;
    try {
      const FrameId frame = co_await find_frame(page, tools, *draft, after(kFieldWait));
      Json request = {{"scrolls", member(*draft, "scrolls")}, {"focus", member(*draft, "focus")}};
      reply = co_await tools.script().call(frame, "putViewBack", std::move(request), std::stop_token());
    } catch (const Error& problem) {
      rethrow_if_fatal(problem);
    }
    is_scrolled = is_scrolled && (member(reply, "isScrolled") == true || member(*draft, "scrolls").empty());
  }
  std::vector<Loss> losses;
  if (!is_scrolled)
    losses.push_back({.text = fmt::format("Tab {} could not be scrolled to where it was.", tab), .tab = tab});
  co_return losses;
}

}  // namespace glovebox::agent

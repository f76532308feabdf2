#include "agent/browser/chromium/chromium_screen.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/typed_text.hpp"

namespace glovebox::agent {
namespace {

Json devtools_mouse_event(const Json& input) {
  static const std::map<std::string, std::string> types = {
      {"down", "mousePressed"}, {"up", "mouseReleased"}, {"move", "mouseMoved"}, {"wheel", "mouseWheel"}};
  return {{"type", types.at(input.at("action"))},
          {"x", input.at("x")},
          {"y", input.at("y")},
          {"button", input.at("button")},
          {"clickCount", input.at("count")},
          {"modifiers", input.at("modifiers")},
          {"deltaX", input.at("delta_x")},
          {"deltaY", input.at("delta_y")}};
}

Json devtools_key_event(const Json& input) {
  const std::string text = input.at("key") == "Enter" ? "\r" : character_of(input);
  const char* down = text.empty() ? "rawKeyDown" : "keyDown";
  return {{"type", input.at("action") == "up" ? "keyUp" : down},
          {"key", input.at("key")},
          {"code", input.at("code")},
          {"windowsVirtualKeyCode", input.at("key_code")},
          {"modifiers", input.at("modifiers")},
          {"text", input.at("action") == "up" ? "" : text}};
}

}  // namespace

ChromiumScreen::ChromiumScreen(DevTools& devtools, ChromiumPage& page, Toolbox& toolbox)
    : devtools_(devtools), page_(page), toolbox_(toolbox) {
  devtools_.on("Page.screencastFrame", [this](const std::string& session, const Json& event) {
    if (session != filmed_session_) return;
    frame_ = string_member(event, "data");
    unacknowledged_.push_back(member(event, "sessionId"));
  });
}

Task<door::from_agent::Page> ChromiumScreen::describe() {
  const std::vector<TabInfo> tabs = co_await page_.tabs();
  door::from_agent::Page page;
  for (const TabInfo& tab : tabs) {
    if (tab.current) page = {.url = clip(tab.url, 2000), .title = clip(tab.title, 2000)};
  }
  if (const auto dialog = page_.activity().dialog)
    page.dialog = door::from_agent::Dialog{dialog->type, dialog->message};
  co_return page;
}

// Chromium encodes no more frames while a few are unacknowledged, and so works at the watcher's pace. The one
// that it skips may be the page's last, so when the page has come to rest, a new start fetches that.
std::string ChromiumScreen::take_frame() {
  const Tab* tab = page_.open_tabs().find_current();
  if (tab == nullptr) return "";
  if (tab->session != filmed_session_ || (frame_.empty() && may_have_missed_one_)) start_frames(tab->session);
  may_have_missed_one_ = may_have_missed_one_ || unacknowledged_.size() > 1;
  for (const Json& id : std::exchange(unacknowledged_, {}))
    devtools_.send(filmed_session_, "Page.screencastFrameAck", {{"sessionId", id}});
  return std::exchange(frame_, {});
}

void ChromiumScreen::start_frames(std::string session) {
  stop_frames();
  filmed_session_ = std::move(session);
  devtools_.send(filmed_session_, "Page.startScreencast", {{"format", "jpeg"}, {"quality", 70}});
}

void ChromiumScreen::stop_frames() {
  if (!filmed_session_.empty()) devtools_.send(std::exchange(filmed_session_, {}), "Page.stopScreencast");
  frame_.clear();
  unacknowledged_.clear();
  may_have_missed_one_ = false;
}

std::string ChromiumScreen::origin() const {
  const Tab* tab = page_.open_tabs().find_current();
  return tab == nullptr ? "" : tab->origin;
}

Task<> ChromiumScreen::give_input(Json input) {
  const std::string type = string_member(input, "type");
  const std::stop_token never;
  // As for a tool, a tab that this opens becomes the current one, and what it submits is never sent again.
  if (member(input, "action") != "move" && member(input, "action") != "wheel") page_.begin_action();
  if (type == "dialog") {
    co_await page_.answer_dialog(input.at("accept") == true, string_member(input, "text"));
  } else if (input.contains("url")) {
    co_await page_.navigate(string_member(input, "url"), never);
  } else if (input.contains("go")) {
    HistoryStep step = HistoryStep::kReload;
    if (input["go"] != "reload") step = input["go"] == "back" ? HistoryStep::kBack : HistoryStep::kForward;
    co_await page_.go(step, never);
  } else {
    Json event = {{"type", "insertText"}, {"text", member(input, "text")}};
    if (type == "mouse") event = devtools_mouse_event(input);
    if (type == "key") event = devtools_key_event(input);
    Json events = Json::array({std::move(event)});
    co_await page_.send_input(std::move(events), never);
  }
}

Task<> ChromiumScreen::end_input(std::vector<std::string> typed) {
  page_.end_action(true);
  // The person has seen these, and they may quote what was typed.
  page_.news().failed_navigation.reset();
  page_.news().failed_requests.clear();
  page_.news().script_errors.clear();
  if (!typed.empty()) co_await toolbox_.hide_typed(std::move(typed));
}

}  // namespace glovebox::agent

#include "agent/browser/chromium/chromium_screen.hpp"

#include <fmt/format.h>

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

bool may_open_list(const Json& input) {
  const std::string key = string_member(input, "key");
  if (member(input, "type") == "mouse") return member(input, "action") == "up";
  return member(input, "action") == "up" &&
         (key == " " || key == "Enter" || key == "F4" || key == "ArrowDown" || key == "ArrowUp");
}

std::string words_of(const Dialog& dialog) {
  if (!dialog.is_sign_in()) return dialog.message;
  return fmt::format("{}{} asks for a user name and password{}.",
                     dialog.was_refused ? "The last ones were refused. " : "", dialog.origin,
                     dialog.message.empty() ? "" : ", for " + quote(dialog.message));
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
    page.dialog = door::from_agent::Dialog{dialog->type, words_of(*dialog)};
  if (!has_person_) co_return page;
  follow_copies();
  page.select = select_.describe();
  page.file_chooser = page_.chooser().describe();
  page.copied = copied_;
  page.problem = problem_;
  co_return page;
}

void ChromiumScreen::follow_copies() {
  const door::from_agent::Notice& copy = page_.desktop().last_copy();
  if (std::exchange(copies_seen_, copy.number) == copy.number) return;
  copied_.reset();
  if (copy.text.empty() || copy.text.size() > Desktop::kMaxCopiedBytes) {
    tell_problem("Only text of up to 100 kB can be copied out of the page.");
  } else {
    copied_ = copy;
  }
}

void ChromiumScreen::tell_problem(std::string problem) {
  problem_ = door::from_agent::Notice{++problems_, std::move(problem)};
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
  if (tab == nullptr) return "";
  return tab->dialog && tab->dialog->is_sign_in() ? tab->dialog->origin : tab->origin;
}

Task<> ChromiumScreen::give_input(Json input) {
  const std::string type = string_member(input, "type");
  const std::stop_token never;
  // As for a tool, a tab that this opens becomes the current one, and what it submits is never sent again.
  const bool acts = member(input, "action") != "move" && member(input, "action") != "wheel";
  if (acts) page_.begin_action();
  // A key or a button that is let go may reach the next page, where it does nothing.
  if (Tabs& tabs = page_.open_tabs(); acts && member(input, "action") != "up") {
    for (FrameState* frame : tabs.frames_of(tabs.current())) frame->draft.was_used_by_hand = true;
  }
  // What the agent's actions left is not for the person.
  if (acts && !std::exchange(has_person_, true)) {
    page_.chooser().forget();
    copies_seen_ = page_.desktop().last_copy().number;
  }
  if (type == "dialog") {
    co_await answer_dialog(std::move(input));
  } else if (type == "select" || type == "file" || type == "files") {
    co_await answer_list_or_chooser(std::move(input));
  } else if (input.contains("url")) {
    co_await page_.navigate(string_member(input, "url"), never);
  } else if (input.contains("go")) {
    HistoryStep step = HistoryStep::kReload;
    if (input["go"] != "reload") step = input["go"] == "back" ? HistoryStep::kBack : HistoryStep::kForward;
    co_await page_.go(step, never);
  } else {
    co_await send_to_page(std::move(input));
  }
}

Task<> ChromiumScreen::send_to_page(Json input) {
  const std::string type = string_member(input, "type");
  Json event = {{"type", "insertText"}, {"text", member(input, "text")}};
  if (type == "mouse") event = devtools_mouse_event(input);
  if (type == "key") event = devtools_key_event(input);
  // A client that shows no chooser just goes on clicking.
  if (type == "mouse" && input["action"] == "down") page_.chooser().cancel();
  Json events = Json::array({std::move(event)});
  co_await page_.send_input(std::move(events), std::stop_token());
  if (may_open_list(input) || (select_.describe() && member(input, "action") != "move"))
    co_await select_.look();
}

Task<> ChromiumScreen::answer_dialog(Json input) {
  const std::optional<Dialog> dialog = page_.activity().dialog;
  const bool accept = input.at("accept") == true;
  if (!accept || !dialog || !dialog->is_sign_in())
    co_return co_await page_.answer_dialog(accept, string_member(input, "text"));
  Credentials credentials{string_member(input, "username"), string_member(input, "password")};
  const bool is_sent = co_await page_.sign_in(std::move(credentials));
  if (!is_sent) tell_problem("The request that asked had already failed. Do it again, and it is signed in.");
}

Task<> ChromiumScreen::answer_list_or_chooser(Json input) {
  try {
    if (input["type"] == "file") {
      files_.add_part(input);
    } else if (input["type"] == "files") {
      co_await give_files(std::move(input["paths"]));
    } else if (input.contains("index")) {
      co_await select_.choose(integer_member(input, "index"));
    } else {
      co_await select_.close();
    }
  } catch (const Error& problem) {
    // A choice may lead to a dialog or to another page, which the person sees.
    if (problem.code() != ErrorCode::kDialogOpen && problem.code() != ErrorCode::kPageChanged)
      tell_problem(problem.message());
  }
}

Task<> ChromiumScreen::give_files(Json workspace_paths) {
  if (files_.has_failed()) co_return files_.clear();
  std::vector<std::filesystem::path> files = co_await files_.take(std::move(workspace_paths));
  if (files.empty()) co_return page_.chooser().cancel();
  co_await page_.chooser().give(std::move(files));
}

Task<> ChromiumScreen::end_input(std::vector<std::string> typed) {
  has_person_ = false;
  copied_.reset();
  problem_.reset();
  files_.clear();
  page_.chooser().cancel();
  try {
    co_await select_.close();
  } catch (const Error& problem) {
    if (problem.code() == ErrorCode::kBrowserLost) throw;
  }
  page_.end_action();
  // The person has seen these, and they may quote what was typed.
  page_.news().failed_navigation.reset();
  page_.news().failed_requests.clear();
  page_.news().script_errors.clear();
  page_.news().desktop.copied = false;
  if (!typed.empty()) co_await toolbox_.hide_typed(std::move(typed));
}

}  // namespace glovebox::agent

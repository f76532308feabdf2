#include "agent/browser/chromium/chromium_page.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kInputLimit = std::chrono::seconds(6);
constexpr auto kProbeLimit = std::chrono::seconds(1);
constexpr auto kRenderLimit = std::chrono::seconds(20);
constexpr auto kEvaluateLimit = std::chrono::seconds(10);

std::string_view method_for(const std::string& type) {
  if (type == "insertText") return "Input.insertText";
  if (type.starts_with("drag") || type == "drop") return "Input.dispatchDragEvent";
  return type.starts_with("mouse") ? "Input.dispatchMouseEvent" : "Input.dispatchKeyEvent";
}

// Chromium holds a lone move until the next frame, but delivers it at once if a press follows.
bool leads_on(const Json& event) {
  const std::string type = string_member(event, "type");
  const std::string key = string_member(event, "key");
  // A modifier goes in a batch of its own, so that its effects are not taken for those of the key.
  if (key == "Alt" || key == "Control" || key == "Meta" || key == "Shift") return false;
  return type == "keyDown" || type == "rawKeyDown" ||
         (type == "mouseMoved" && member(event, "button") == "none");
}

}  // namespace

ChromiumPage::ChromiumPage(DevTools& devtools, const std::filesystem::path& downloads,
                           const BrowserSetup& setup)
    : devtools_(devtools),
      tabs_(devtools, news_, setup),
      traffic_(devtools, tabs_, news_, downloads),
      script_(devtools, tabs_),
      sign_ins_(devtools, tabs_, traffic_, setup.display == Display::kFull),
      desktop_(devtools, traffic_, news_, setup.geolocation.has_value()) {}

DevTools::Pending ChromiumPage::send(std::string_view method, const Json& params) {
  return devtools_.send(tabs_.current().session, method, params);
}

Task<Json> ChromiumPage::call(FrameId frame, std::string function, Json argument, std::stop_token stop) {
  return script_.call(std::move(frame), std::move(function), std::move(argument), std::move(stop));
}

Task<> ChromiumPage::set_files(FrameId frame, std::vector<std::filesystem::path> files,
                               std::stop_token stop) {
  chooser_.forget();
  return script_.set_files(std::move(frame), std::move(files), std::move(stop));
}

Task<> ChromiumPage::send_input(Json events, std::stop_token stop) {
  const std::string session = tabs_.current().session;
  // A shortcut has had its effect even if its keys are not released.
  std::size_t needed = events.size();
  while (needed > 0 && member(events[needed - 1], "type") == "keyUp") --needed;
  std::size_t count = 0;
  for (const Json& event : events) {
    if (member(event, "type") == "pause") {
      ++count;
      const bool lasted = co_await sleep_for(std::chrono::milliseconds(integer_member(event, "ms")), stop);
      // A press that is cut short ends off the page, so that it does not become a click.
      if (!lasted) events.at(count).update({{"x", -1}, {"y", -1}});
      continue;
    }
    const auto sent = devtools_.send(session, method_for(string_member(event, "type")), event);
    input_left_ = ++count < needed;
    if (!leads_on(event) || count == events.size()) co_await tabs_.wait(sent, kInputLimit, stop);
  }
}

Task<bool> ChromiumPage::responds(std::stop_token stop) {
  const auto probe = send("Runtime.evaluate", {{"expression", "0"}});
  try {
    co_await tabs_.wait(probe, kProbeLimit, stop);
  } catch (const Error& problem) {
    if (problem.code() == ErrorCode::kCancelled || problem.code() == ErrorCode::kBrowserLost) throw;
    co_return problem.code() == ErrorCode::kDevtoolsRefused;
  }
  co_return true;
}

// Gets the tab ready to leave its page. False if it had to be replaced, which loses its history.
Task<bool> ChromiumPage::free_tab(std::stop_token stop) {
  if (std::exchange(is_untouched_, false)) co_return true;
  sign_ins_.abandon(tabs_.current());
  if (tabs_.with_dialog() != nullptr) co_await answer_dialog(false, "");
  if (tabs_.current().loading == Loading::kAwaitingServer) {
    const auto stopped = send("Page.stopLoading");
    co_await devtools_.wait(stopped);
    tabs_.current().loading = Loading::kDone;
  }
  if (tabs_.current().crashed) co_return true;
  const bool alive = co_await responds(stop);
  if (alive) co_return true;
  const std::string id = std::exchange(tabs_.current().id, "stuck");
  co_await tabs_.open();
  tabs_.rename_current(id);
  co_await tabs_.close("stuck");
  co_return false;
}

// Waits only until the load shows in the tab's state.
Task<> ChromiumPage::begin_load(DevTools::Pending command, std::stop_token stop) {
  const Deadline deadline = after(kInputLimit);
  while (!command->ready && tabs_.current().loading != Loading::kAwaitingServer && !tabs_.current().dialog) {
    const bool in_time = co_await devtools_.wait_for_message(deadline, stop);
    if (!in_time) throw Error(ErrorCode::kPageHung, "The page is not responding. Try again.");
  }
  if (const std::optional<Error>& failure = command->failure)
    throw invalid_request("The browser refused to go there: " + failure->message());
}

Task<> ChromiumPage::navigate(std::string url, std::stop_token stop) {
  co_await free_tab(stop);
  tabs_.current().provenance.asked_for(url);
  const auto command = send("Page.navigate", {{"url", url}});
  co_await begin_load(command, stop);
}

Task<bool> ChromiumPage::go(HistoryStep step, std::stop_token stop) {
  const auto asked = send("Page.getNavigationHistory");
  const Json history = co_await devtools_.wait(asked);
  const Json& entries = member(history, "entries");
  std::int64_t index = integer_member(history, "currentIndex");
  if (step != HistoryStep::kReload) index += step == HistoryStep::kBack ? -1 : 1;
  if (index < 0 || index >= std::ssize(entries)) co_return false;
  const Json& entry = entries[static_cast<std::size_t>(index)];
  const std::string url = string_member(entry, "url");
  if (!url.starts_with("http") && step != HistoryStep::kReload) co_return false;

  const Provenance provenance = tabs_.current().provenance;
  const bool kept = co_await free_tab(stop);
  tabs_.current().provenance = provenance;
  DevTools::Pending command;
  if (!kept) {
    command = send("Page.navigate", {{"url", url}});
  } else if (step == HistoryStep::kReload) {
    command = send("Page.reload");
  } else {
    command = send("Page.navigateToHistoryEntry", {{"entryId", member(entry, "id")}});
  }
  co_await begin_load(command, stop);
  co_return true;
}

Task<> ChromiumPage::answer_dialog(bool accept, std::string text) {
  const Tab* tab = tabs_.with_dialog();
  if (tab == nullptr) co_return;
  if (tab->dialog && tab->dialog->is_sign_in()) co_return sign_ins_.dismiss(tabs_.current());
  const auto answered =
      devtools_.send(tab->session, "Page.handleJavaScriptDialog", {{"accept", accept}, {"promptText", text}});
  co_await devtools_.wait(answered);
}

Task<bool> ChromiumPage::sign_in(Credentials credentials) {
  return sign_ins_.answer(tabs_.current().main_frame, std::move(credentials));
}

Task<std::vector<TabInfo>> ChromiumPage::tabs() {
  const auto asked = devtools_.send(DevTools::kBrowser, "Target.getTargets");
  const Json targets = co_await devtools_.wait(asked);
  std::vector<TabInfo> found;
  for (const Tab& tab : tabs_.all()) {
    found.push_back({.id = tab.id, .url = tab.url, .current = &tab == tabs_.find_current()});
    for (const Json& target : member(targets, "targetInfos")) {
      if (member(target, "targetId") == tab.main_frame) found.back().title = string_member(target, "title");
    }
  }
  co_return found;
}

Task<> ChromiumPage::select_tab(std::string id) {
  if (const Tab* tab = tabs_.with_id(id)) tabs_.select(*tab);
  co_return;
}

Task<std::string> ChromiumPage::screenshot(Shot shot, std::stop_token stop) {
  Json params = {{"format", "jpeg"}, {"quality", 80}};
  if (!shot.is_screen || shot.scale < 1) {
    params["captureBeyondViewport"] = shot.is_beyond_screen;
    params["clip"] = {{"x", shot.area.corner.x},
                      {"y", shot.area.corner.y},
                      {"width", shot.area.width},
                      {"height", shot.area.height},
                      {"scale", shot.scale}};
  }
  const auto asked = send("Page.captureScreenshot", params);
  const Json image = co_await tabs_.wait(asked, kRenderLimit, stop);
  co_return string_member(image, "data");
}

Task<> ChromiumPage::print_to_pdf(std::filesystem::path file, std::stop_token stop) {
  return printer_.print_tab(std::move(file), std::move(stop));
}

Task<PrintedCopy> ChromiumPage::print_copy(Printout printout, Json secrets, std::filesystem::path file) {
  return printer_.print_copy(std::move(printout), std::move(secrets), std::move(file));
}

Task<Json> ChromiumPage::evaluate(std::string script, std::stop_token stop) {
  is_untouched_ = false;
  // The script may be an expression, statements, a function, or the body of one.
  const std::string expression = R"((async source => {
    let value;
    try { new Function(`class C { static { ${source}\n } }`); } catch { value = (async () => {}).constructor(source); }
    value ??= (0, eval)(source);
    value = await (typeof value === 'function' ? value() : value);
    return value instanceof Node ? value.nodeName : JSON.parse(JSON.stringify(value) ?? 'null');
  })()" + to_text(script) + ")";
  const auto asked =
      send("Runtime.evaluate", {{"expression", expression},
                                {"awaitPromise", true},
                                {"returnByValue", true},
                                {"timeout", std::chrono::milliseconds(kEvaluateLimit).count()}});
  Json reply = co_await tabs_.wait(asked, kEvaluateLimit + kProbeLimit, stop);
  if (reply.contains("exceptionDetails")) {
    const Json& thrown = reply["exceptionDetails"]["exception"];
    const std::string cause = thrown.contains("description") ? string_member(thrown, "description")
                                                             : to_text(member(thrown, "value"));
    throw Error(ErrorCode::kScriptFailed,
                "The script threw " + quote(cause.substr(0, cause.find("\n    at ")), 1000));
  }
  co_return std::move(reply["result"]["value"]);
}

void ChromiumPage::begin_action() {
  tabs_.begin_action();
  traffic_.begin_action();
}

Activity ChromiumPage::activity() const {
  Activity activity{.arrived = tabs_.arrived(),
                    .tab_expected = tabs_.tab_expected(),
                    .file_chooser = tabs_.chooser_opened(),
                    .input_left = input_left_};
  if (const Tab* tab = tabs_.find_current()) {
    activity.tab_id = tab->id;
    activity.url = tab->url;
    activity.loading = tab->loading;
    activity.loading_url = tab->loading_url;
    activity.bot_check = tab->bot_check;
    activity.from_submission = !tab->provenance.may_reopen(tab->url);
  } else {
    activity.tab_expected = true;
  }
  if (const Tab* tab = tabs_.with_dialog()) activity.dialog = tab->dialog;
  traffic_.describe(activity);
  return activity;
}

Task<bool> ChromiumPage::wait_for_event(Deadline deadline, std::stop_token stop) {
  return devtools_.wait_for_message(deadline, std::move(stop));
}

}  // namespace glovebox::agent

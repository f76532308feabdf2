#include "agent/browser/chromium/guest.hpp"

#include "agent/browser/chromium/guest_rules.hpp"
#include "agent/browser/chromium/traffic.hpp"

namespace glovebox::agent {
namespace {

constexpr int kServerError = -32000;
constexpr int kNoSuchSession = -32001;
constexpr int kMaxGuestDepth = 300;

}  // namespace

// When a session that has chosen where downloads go is detached, Chromium goes back to refusing them.
DevToolsGuest::~DevToolsGuest() {
  for (const auto& entry : targets_) devtools_.remove_guest(entry.first);
  if (root_.empty()) return;
  devtools_.send(DevTools::kBrowser, "Target.detachFromTarget", {{"sessionId", root_}});
  devtools_.send(DevTools::kBrowser, "Browser.setDownloadBehavior", download_behavior(downloads_));
}

Task<> DevToolsGuest::serve() {
  const auto attached = devtools_.send(DevTools::kBrowser, "Target.attachToBrowserTarget");
  const Json answer = co_await devtools_.wait(attached);
  root_ = string_member(answer, "sessionId");
  add_session(root_, "");
  for (;;) {
    const auto text = co_await client_.read();
    if (!text) co_return;
    take_command(*text);
  }
}

void DevToolsGuest::add_session(const std::string& session, FrameId target) {
  targets_[session] = std::move(target);
  devtools_.add_guest(session, [this, session](std::string_view text) { take_message(session, text); });
}

// It is written anew from what was checked, so that a repeated name cannot bring in another value.
void DevToolsGuest::take_command(const std::string& text) {
  Json given;
  try {
    given = parse_json(text, kMaxGuestDepth);
  } catch (const Error& problem) {
    return client_.send(to_text({{"error", {{"code", kServerError}, {"message", problem.message()}}}}));
  }
  const std::string method = string_member(given, "method");
  const std::string named = string_member(given, "sessionId");
  const std::string session = named.empty() ? root_ : named;
  Json params = member(given, "params").is_object() ? std::move(given["params"]) : Json::object();
  Json answer = {{"id", member(given, "id")}};
  if (!named.empty()) answer["sessionId"] = named;
  if (method == "Browser.close") {
    answer["result"] = Json::object();  // the browser is the session's, and stays
  } else if (!targets_.contains(session)) {
    answer["error"] = {{"code", kNoSuchSession}, {"message", "Session with given id not found."}};
  } else if (const auto refusal = refuse_guest_command(method, params)) {
    answer["error"] = {{"code", kServerError}, {"message", *refusal}};
  } else {
    if (method == "Browser.setDownloadBehavior") params.update(download_behavior(downloads_));
    follow(session, method, params);
    return devtools_.send_for_guest(to_text({{"id", member(given, "id")},
                                             {"method", method},
                                             {"params", std::move(params)},
                                             {"sessionId", session}}));
  }
  client_.send(to_text(answer));
}

// The agent goes on in the tab that the client last worked in.
void DevToolsGuest::follow(const std::string& session, const std::string& method, const Json& params) {
  const bool works_there =
      method == "Page.navigate" || method == "Page.bringToFront" || method.starts_with("Input.");
  Tab* tab = tabs_.with_main_frame(method == "Target.activateTarget" ? string_member(params, "targetId")
                                                                     : targets_.at(session));
  if (tab == nullptr || (!works_there && method != "Target.activateTarget")) return;
  if (method == "Page.navigate") tab->provenance.asked_for(string_member(params, "url"));
  if (tab != tabs_.find_current() && !tabs_.acting()) tabs_.select(*tab);
}

void DevToolsGuest::take_message(const std::string& session, std::string_view text) {
  constexpr std::string_view kAttached = R"({"method":"Target.attachedToTarget")";
  constexpr std::string_view kDetached = R"({"method":"Target.detachedFromTarget")";
  if (text.starts_with(kAttached) || text.starts_with(kDetached)) {
    const Json params = member(parse_devtools_message(text), "params");
    const std::string child = string_member(params, "sessionId");
    if (text.starts_with(kAttached)) {
      add_session(child, string_member(member(params, "targetInfo"), "targetId"));
    } else if (child != root_) {
      targets_.erase(child);
      devtools_.remove_guest(child);
    }
  }
  client_.send(session == root_ ? std::string(text.substr(0, text.rfind(','))) + "}" : std::string(text));
}

}  // namespace glovebox::agent

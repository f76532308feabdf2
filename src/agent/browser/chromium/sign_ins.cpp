#include "agent/browser/chromium/sign_ins.hpp"

#include <algorithm>

#include "agent/browser/chromium/challenge.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxChallenges = 50;
constexpr std::size_t kMaxRealmBytes = 200;

// Of an address as Chromium writes it.
std::string origin_in(const std::string& url) {
  const std::size_t host = url.find("//") + 2;
  const std::string authority = url.substr(host, url.find('/', host) - host);
  return url.substr(0, host) + authority.substr(authority.rfind('@') + 1);
}

void remember(std::deque<std::string>& list, std::string item) {
  list.push_back(std::move(item));
  if (list.size() > kMaxChallenges) list.pop_front();
}

}  // namespace

SignIns::SignIns(DevTools& devtools, Tabs& tabs, Traffic& traffic, bool intercepts_all)
    : devtools_(devtools), tabs_(tabs), traffic_(traffic), intercepts_all_(intercepts_all) {
  devtools.on("Fetch.requestPaused", [this](const std::string& session, const Json& event) {
    if (session == DevTools::kBrowser)
      devtools_.send(session, "Fetch.continueRequest", {{"requestId", member(event, "requestId")}});
  });
  devtools.on("Fetch.authRequired", [this](const std::string&, const Json& event) { request_held(event); });
  devtools.on("Network.responseReceived",
              [this](const std::string& session, const Json& event) { response_came(session, event); });
  devtools.on("Page.frameStartedNavigating", [this](const std::string&, const Json& event) {
    if (!to_lower(string_member(event, "navigationType")).ends_with("samedocument"))
      page_left(string_member(event, "frameId"), "");
  });
  devtools.on("Page.frameNavigated", [this](const std::string&, const Json& event) {
    const Json& frame = member(event, "frame");
    page_left(string_member(frame, "id"), string_member(frame, "loaderId"));
  });
  devtools.on("Page.javascriptDialogClosed", [this](const std::string& session, const Json&) {
    if (Tab* tab = tabs_.with_session(session)) show_next(*tab);
  });
  if (intercepts_all) devtools.send(DevTools::kBrowser, "Fetch.enable", {{"handleAuthRequests", true}});
}

void SignIns::intercept(const std::string& origin) {
  remember(intercepted_, origin);
  Json patterns = Json::array();
  for (const std::string& known : intercepted_) patterns.push_back({{"urlPattern", known + "/*"}});
  devtools_.send(DevTools::kBrowser, "Fetch.enable", {{"handleAuthRequests", true}, {"patterns", patterns}});
}

void SignIns::request_held(const Json& event) {
  const Json& asked = member(event, "authChallenge");
  const Tab* tab = tabs_.with_frame(string_member(event, "frameId"));
  Challenge challenge{.held_request = string_member(event, "requestId"),
                      .main_frame = tab == nullptr ? "" : tab->main_frame,
                      .frame = string_member(event, "frameId"),
                      .url = string_member(member(event, "request"), "url"),
                      .origin = string_member(asked, "origin"),
                      .realm = string_member(asked, "realm"),
                      .is_document = member(event, "resourceType") == "Document"};
  challenge.was_refused = std::ranges::find(answered_, challenge.held_request) != answered_.end();
  if (member(asked, "source") != "Server") return cancel(challenge.held_request);
  if (const auto unsent = unsent_.extract(challenge.origin)) {
    give(challenge.held_request, unsent.mapped());
  } else if (is_worth_asking(challenge, member(event, "resourceType"))) {
    add(std::move(challenge));
  } else {
    cancel(challenge.held_request);
  }
}

void SignIns::response_came(const std::string& session, const Json& event) {
  const Json& response = member(event, "response");
  if (intercepts_all_ || member(response, "status") != 401) return;
  const Tab* tab = tabs_.with_session(session);
  const std::string url = string_member(response, "url");
  if (tab == nullptr || !url.starts_with("http")) return;
  const std::string origin = origin_in(url);
  if (std::ranges::find(intercepted_, origin) != intercepted_.end()) return;
  std::optional<std::string> realm;
  for (const auto& header : member(response, "headers").items()) {
    if (equals_ignoring_case(header.key(), "WWW-Authenticate"))
      realm = realm_of_challenge(header.value().get<std::string>());
  }
  const bool is_document = member(event, "type") == "Document";
  Challenge challenge{.main_frame = tab->main_frame,
                      .frame = string_member(event, "frameId"),
                      .loader = is_document ? string_member(event, "loaderId") : "",
                      .url = url,
                      .origin = origin,
                      .realm = realm.value_or(""),
                      .is_document = is_document,
                      .is_get = traffic_.challenged_a_get()};
  if (!realm || !is_worth_asking(challenge, member(event, "type"))) return;
  intercept(origin);
  add(std::move(challenge));
}

// As in a desktop browser, a picture or a script from another site cannot ask.
bool SignIns::is_worth_asking(const Challenge& challenge, const Json& type) {
  std::erase_if(challenges_,
                [this](const Challenge& old) { return tabs_.with_main_frame(old.main_frame) == nullptr; });
  const Tab* tab = tabs_.with_main_frame(challenge.main_frame);
  if (tab == nullptr || challenges_.size() >= kMaxChallenges) return false;
  if (challenge.is_document && challenge.frame == tab->main_frame) return true;
  return !dismissed_.contains({tab->main_frame, challenge.origin}) &&
         (challenge.is_document || type == "XHR" || type == "Fetch" || challenge.origin == tab->origin);
}

void SignIns::add(Challenge challenge) {
  Tab& tab = *tabs_.with_main_frame(challenge.main_frame);
  challenges_.push_back(std::move(challenge));
  show_next(tab);
}

void SignIns::show_next(Tab& tab) {
  if (tab.dialog && !tab.dialog->is_sign_in()) return;
  tab.dialog.reset();
  const auto next = std::ranges::find(challenges_, tab.main_frame, &Challenge::main_frame);
  if (next == challenges_.end()) return;
  tab.dialog = Dialog{.type = Dialog::kSignIn,
                      .message = clip(next->realm, kMaxRealmBytes),
                      .origin = next->origin,
                      .was_refused = next->was_refused};
}

void SignIns::page_left(const FrameId& main_frame, const std::string& new_loader) {
  Tab* tab = tabs_.with_main_frame(main_frame);
  if (tab == nullptr) return;
  std::erase_if(dismissed_, [&main_frame](const auto& entry) { return entry.first == main_frame; });
  std::erase_if(challenges_, [&](const Challenge& challenge) {
    if (challenge.main_frame != main_frame || (!new_loader.empty() && challenge.loader == new_loader))
      return false;
    // The page stays if the navigation comes to nothing. A navigation that was held ends by itself.
    if (!challenge.is_document || challenge.frame != main_frame) cancel(challenge.held_request);
    return true;
  });
  show_next(*tab);
}

void SignIns::abandon(Tab& tab) {
  page_left(tab.main_frame, "");
}

std::vector<SignIns::Challenge> SignIns::take_shown(Tab& tab) {
  const auto first = std::ranges::find(challenges_, tab.main_frame, &Challenge::main_frame);
  if (first == challenges_.end()) return {};
  const auto is_shown = [shown = *first](const Challenge& other) {
    return other.main_frame == shown.main_frame && other.origin == shown.origin && other.realm == shown.realm;
  };
  std::vector<Challenge> taken;
  std::ranges::copy_if(challenges_, std::back_inserter(taken), is_shown);
  std::erase_if(challenges_, is_shown);
  show_next(tab);
  return taken;
}

Task<bool> SignIns::answer(FrameId main_frame, Credentials credentials) {
  Tab* tab = tabs_.with_main_frame(main_frame);
  if (tab == nullptr) co_return false;
  const std::string session = tab->session;
  const std::vector<Challenge> shown = take_shown(*tab);
  bool is_sent = false;
  for (const Challenge& challenge : shown) {
    if (challenge.held_request.empty()) continue;
    traffic_.await_request(challenge.url);
    const DevTools::Pending given = give(challenge.held_request, credentials);
    try {
      co_await devtools_.wait(given);
      is_sent = true;
    } catch (const Error& problem) {  // the page has given the request up
      if (problem.code() != ErrorCode::kDevtoolsRefused) throw;
    }
  }
  if (is_sent || shown.empty()) co_return is_sent;

  const Challenge& ended = shown.front();
  unsent_[ended.origin] = std::move(credentials);
  const bool is_page = ended.is_document && ended.frame == main_frame;
  if (!is_page && !(ended.is_document && ended.is_get)) co_return false;
  // The server refused the request, so it may be sent again, as any browser would do.
  // The dialog opens a moment before the refusal becomes the tab's document. A reload that names its loader
  // is refused until then, where any other would load the page before it.
  const Json what =
      is_page ? Json{{"loaderId", ended.loader}} : Json{{"frameId", ended.frame}, {"url", ended.url}};
  const Deadline deadline = after(std::chrono::seconds(6));
  for (;;) {
    const DevTools::Pending again = devtools_.send(session, is_page ? "Page.reload" : "Page.navigate", what);
    for (bool in_time = true; in_time && !again->ready && unsent_.contains(ended.origin);)
      in_time = co_await devtools_.wait_for_message(deadline, std::stop_token());
    if (!again->failure || !is_page || Clock::now() >= deadline) co_return !again->failure;
    co_await sleep_for(std::chrono::milliseconds(20));
  }
}

void SignIns::dismiss(Tab& tab) {
  for (const Challenge& challenge : take_shown(tab)) {
    if (dismissed_.size() >= kMaxChallenges) dismissed_.clear();
    dismissed_.emplace(tab.main_frame, challenge.origin);
    cancel(challenge.held_request);
  }
}

DevTools::Pending SignIns::give(const std::string& request, const Credentials& credentials) {
  remember(answered_, request);
  const Json response = {{"response", "ProvideCredentials"},
                         {"username", credentials.username},
                         {"password", credentials.password}};
  return devtools_.send(DevTools::kBrowser, "Fetch.continueWithAuth",
                        {{"requestId", request}, {"authChallengeResponse", response}});
}

void SignIns::cancel(const std::string& request) {
  if (request.empty()) return;
  devtools_.send(DevTools::kBrowser, "Fetch.continueWithAuth",
                 {{"requestId", request}, {"authChallengeResponse", {{"response", "CancelAuth"}}}});
}

}  // namespace glovebox::agent

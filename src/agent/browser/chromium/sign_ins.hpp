#pragma once

#include <deque>

#include "agent/browser/chromium/traffic.hpp"

namespace glovebox::agent {

// HTTP authentication, as a dialog of the tab that a site asks in. A user name and password go only to the
// origin that asked. Chromium then remembers them, for as long as it runs.
//
// Chromium hands a challenge over only for a request that DevTools intercepts, which slows each one down. The
// headless shell otherwise just shows the refusal. So there an origin is intercepted once it has asked, and
// its first request is made again. The full browser would open a window that blocks the tab, so it needs
// `intercepts_all`.
class SignIns {
 public:
  SignIns(DevTools& devtools, Tabs& tabs, Traffic& traffic, bool intercepts_all);

  // False if the request that asked has ended, and only the page can make it again.
  Task<bool> answer(FrameId main_frame, Credentials credentials);
  void dismiss(Tab& tab);
  // For a tab that is leaving its page.
  void abandon(Tab& tab);

 private:
  struct Challenge {
    std::string held_request;  // empty if the request has ended
    FrameId main_frame;
    FrameId frame;
    std::string loader;  // of the document that a request which has ended became
    std::string url;
    std::string origin;
    std::string realm;
    bool is_document = false;
    bool is_get = false;
    bool was_refused = false;
  };

  void request_held(const Json& event);
  void response_came(const std::string& session, const Json& event);
  void page_left(const FrameId& main_frame, const std::string& new_loader);
  [[nodiscard]] bool is_worth_asking(const Challenge& challenge, const Json& type);
  void add(Challenge challenge);
  void show_next(Tab& tab);
  // Those that the tab's dialog stands for.
  std::vector<Challenge> take_shown(Tab& tab);
  void intercept(const std::string& origin);
  DevTools::Pending give(const std::string& request, const Credentials& credentials);
  void cancel(const std::string& request);

  DevTools& devtools_;
  Tabs& tabs_;
  Traffic& traffic_;
  bool intercepts_all_;
  std::deque<std::string> intercepted_;  // origins
  std::vector<Challenge> challenges_;
  std::map<std::string, Credentials> unsent_;            // by origin, for its next challenge
  std::deque<std::string> answered_;                     // requests, which ask again if the answer was wrong
  std::set<std::pair<FrameId, std::string>> dismissed_;  // an origin that a tab's page may not ask for again
};

}  // namespace glovebox::agent

#pragma once

#include "agent/browser/chromium/tabs.hpp"

namespace glovebox::agent {

// Follows requests, downloads and script errors, and tells an action's requests from the page's own.
class Traffic {
 public:
  Traffic(DevTools& devtools, Tabs& tabs, News& news, const std::filesystem::path& downloads);

  void begin_action();
  void describe(Activity& activity) const;
  // Counts as the action's what a sign-in had held up.
  void await_request(const std::string& url);
  // A page has chosen to save a file of this name, or with no name, has given that up.
  void expect_download(std::optional<std::string> name);
  // Whether the last request that was answered with 401 was a GET.
  [[nodiscard]] bool challenged_a_get() const { return challenged_a_get_; }

 private:
  struct Request {
    std::string url;
    FrameId frame;
    FrameId main_frame;
    bool is_navigation = false;
    bool is_style = false;  // such as a web font's, whose failure tells the model nothing
    bool only_reads = false;
    bool awaited = false;
    std::optional<std::int64_t> bytes_to_come;
  };
  struct Transfer {
    std::string name;
    bool awaited = false;
  };
  struct Poll {
    int count = 0;
    Deadline last;
    int rounds = 0;  // in this action; requests that go out together are one
    Deadline last_round;
  };

  struct Exchange {
    std::string socket;
    Deadline quiet;
    Deadline limit;
  };

  void request_began(const std::string& session, const Json& event);
  void response_began(const Json& event);
  void data_came(const Json& event);
  bool is_polling(const std::string& url, bool only_reads);
  void request_failed(const Request& request, FailedRequest failure);
  void request_ended(const Json& event);
  void frame_sent(const std::string& session, const Json& event);
  void frame_received(const Json& event);
  void watch_downloads(const std::filesystem::path& folder);

  DevTools& devtools_;
  Tabs& tabs_;
  News& news_;
  std::map<std::string, Request> requests_;
  std::map<std::string, Poll> polls_;
  std::map<std::string, Transfer> downloads_;
  std::optional<Exchange> exchange_;
  bool expects_download_ = false;
  bool challenged_a_get_ = false;
  int ended_ = 0;
  Deadline last_ended_;
};

// For Browser.setDownloadBehavior: each goes into the folder, under its guid.
Json download_behavior(const std::filesystem::path& folder);

}  // namespace glovebox::agent

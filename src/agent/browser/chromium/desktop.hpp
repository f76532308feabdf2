#pragma once

#include "agent/browser/chromium/traffic.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::agent {

// Hears from web/desktop, which runs among each page's own scripts, when a page prints, copies, saves or asks
// for a permission. A page can make all of that up, so it is bounded, and gives a page nothing that it could
// not have had by doing the real thing.
class Desktop {
 public:
  Desktop(DevTools& devtools, Traffic& traffic, News& news, bool has_position);

  // For a new target, before it runs.
  static void install(DevTools& devtools, const std::string& session);

  // For a person. A text that is over kMaxCopiedBytes is cut just after that.
  [[nodiscard]] const door::from_agent::Notice& last_copy() const { return last_copy_; }
  static constexpr std::size_t kMaxCopiedBytes = 100'000;

 private:
  void watch_contexts();
  void hear(const std::string& session, const Json& event);
  void printed(const Json& notice, std::string source, std::string origin);

  DevTools& devtools_;
  Traffic& traffic_;
  News& news_;
  bool has_position_;
  std::map<std::string, std::map<std::int64_t, std::string>> origins_;  // by session and context
  door::from_agent::Notice last_copy_;
};

}  // namespace glovebox::agent

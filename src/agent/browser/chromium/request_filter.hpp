#pragma once

#include "agent/browser/chromium/tabs.hpp"

namespace glovebox::agent {

// Stands between pages and their servers while a session is brought back, so that nothing is sent again.
class RequestFilter {
 public:
  enum class Rule : std::uint8_t {
    kEmptyPages,  // every request gets an empty page, and no server sees it
    kNoPosts,     // no frame gets a document by POST
    kOnlyReads,   // nothing but GET goes out, and the tab stays on its page
  };

  RequestFilter(DevTools& devtools, Tabs& tabs);

  // For the current tab and the frames that it has now, until lift().
  Task<> apply(Rule rule);
  void lift(const Tab& tab);
  // The address of the first request that the tab had held back since the last call, or "".
  std::string take_held(const Tab& tab);

 private:
  struct Filtered {
    Rule rule = Rule::kEmptyPages;
    FrameId main_frame;
  };

  void judge(const std::string& session, const Json& event);

  DevTools& devtools_;
  Tabs& tabs_;
  std::map<std::string, Filtered> sessions_;
  std::map<FrameId, std::string> held_;
};

}  // namespace glovebox::agent

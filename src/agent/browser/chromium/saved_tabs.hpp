#pragma once

#include "agent/browser/chromium/chromium_page.hpp"
#include "agent/browser/toolbox/toolbox.hpp"

namespace glovebox::agent {

// Describes the open tabs for a saved state: where each can be opened again, and what its page holds.
class SavedTabs {
 public:
  SavedTabs(DevTools& devtools, Tabs& tabs, Toolbox& tools)
      : devtools_(devtools), tabs_(tabs), tools_(tools) {}

  // `has_stored` says whether any storage has changed since the last call.
  Task<Json> describe(bool has_stored);

 private:
  // A tab as the last call saw it.
  struct Seen {
    std::string url;
    int documents = 0;
    int writes_sent = 0;
    bool has_unkept_changes = false;
    bool has_asked_opener = false;
  };

  Task<> ask_opener(FrameId main_frame);
  void note_changes(const Tab& tab, bool has_stored);
  Json describe_place(const Tab& tab);
  Json drafts_of(const Tab& tab, std::size_t& room);

  DevTools& devtools_;
  Tabs& tabs_;
  Toolbox& tools_;
  std::map<FrameId, Seen> seen_;
};

}  // namespace glovebox::agent

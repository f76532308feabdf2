#pragma once

#include "agent/browser/chromium/chromium_page.hpp"

namespace glovebox::agent {

// Saves and restores tabs, cookies and local storage. Local storage is mirrored from Chromium's events,
// so that saving needs no answer from a page, and covers sites that are no longer open.
class SavedState {
 public:
  SavedState(DevTools& devtools, ChromiumPage& page);

  Task<Json> save();
  // Returns a note on what did not come back.
  Task<std::string> restore(Json state);

 private:
  using Items = std::map<std::string, std::string>;

  void storage_changed(const Json& event);
  void storage_replaced(const std::string& origin, const Items& items);
  Task<> read_new_storage();
  Task<> restore_cookies(const Json& cookies);
  Task<> restore_storage(const Json& origins);
  Task<std::string> restore_tabs(const Json& tabs);
  Task<> wait_for_documents(Duration limit);

  DevTools& devtools_;
  ChromiumPage& page_;
  Tabs& tabs_;
  std::map<std::string, Items> storage_;  // by origin
  std::size_t storage_bytes_ = 0;
  std::set<std::string> overflowed_;  // origins with items that did not fit
  bool is_restoring_storage_ = false;
};

}  // namespace glovebox::agent

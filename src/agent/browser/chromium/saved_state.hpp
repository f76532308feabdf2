#pragma once

#include "agent/browser/chromium/request_filter.hpp"
#include "agent/browser/chromium/saved_databases.hpp"
#include "agent/browser/chromium/saved_tabs.hpp"
#include "agent/browser/chromium/web_storage.hpp"

namespace glovebox::agent {

// Saves and restores cookies, storage, tabs and what their pages hold. Browser says what each call does.
class SavedState {
 public:
  SavedState(const Executor& executor, DevTools& devtools, ChromiumPage& page, Toolbox& tools,
             const ChromiumOptions& options);

  Task<Json> save();
  Task<Json> save_storage();
  Task<std::vector<Loss>> restore(Json state);
  Bearing bearing_of(const Loss& loss);

 private:
  // A tab as the restore left it.
  struct Reopened {
    FrameId main_frame;
    int documents = 0;
    std::set<std::pair<std::string, std::int64_t>>
        edits;  // each field's name, and the number of its last edit
  };

  Task<> read_new_storage();
  bool take_writes();
  Json changed_storage(const Json& jar);
  Task<> restore_cookies(const Json& cookies, std::vector<Loss>& losses);
  Task<int> chromium_version();

  DevTools& devtools_;
  ChromiumPage& page_;
  Tabs& tabs_;
  Toolbox& tools_;
  WebStorage local_storage_{WebStorage::Kind::kLocal};
  WebStorage session_storage_{WebStorage::Kind::kSession};
  SavedDatabases databases_;
  SavedTabs saved_tabs_;
  RequestFilter filter_;
  int chromium_version_ = 0;
  std::map<std::string, Reopened> reopened_;  // by tab
};

}  // namespace glovebox::agent

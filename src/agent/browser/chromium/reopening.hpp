#pragma once

#include "agent/browser/chromium/put_back.hpp"
#include "agent/browser/chromium/request_filter.hpp"
#include "agent/browser/chromium/web_storage.hpp"

namespace glovebox::agent {

// Brings the storage and tabs of a saved state into a fresh browser, and notes what does not come back.
class Reopening {
 public:
  Reopening(DevTools& devtools, ChromiumPage& page, Toolbox& tools, RequestFilter& filter,
            std::vector<Loss>& losses)
      : devtools_(devtools),
        page_(page),
        tabs_(page.open_tabs()),
        tools_(tools),
        filter_(filter),
        losses_(losses) {}

  // Into the current tab, which must be blank.
  Task<> store(WebStorage& storage, const Json& sites);
  // `tabs` is what SavedTabs described, and `sites_by_tab` is their session storage.
  Task<> reopen(const Json& tabs, WebStorage& session_storage, const Json& sites_by_tab);

 private:
  Task<> open_page(const Json& saved);
  Task<> refill_page(const Json& saved, Deadline deadline);
  void note_what_pages_forget(const Json& saved);
  bool is_where_it_was(const Json& saved, const Tab& tab);
  Task<> wait_for_documents();
  void lose(const std::string& tab, std::string text);
  void lose(std::vector<Loss> more);

  DevTools& devtools_;
  ChromiumPage& page_;
  Tabs& tabs_;
  Toolbox& tools_;
  RequestFilter& filter_;
  std::vector<Loss>& losses_;
};

}  // namespace glovebox::agent

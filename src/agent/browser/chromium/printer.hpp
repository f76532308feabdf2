#pragma once

#include "agent/browser/chromium/tabs.hpp"

namespace glovebox::agent {

// Makes PDFs: of the current tab, or of the copy that a page took of itself when it printed.
class Printer {
 public:
  Printer(DevTools& devtools, Tabs& tabs);

  Task<> print_tab(std::filesystem::path file, std::stop_token stop);
  Task<PrintedCopy> print_copy(Printout printout, Json secrets, std::filesystem::path file);

 private:
  Task<> open_empty_page(std::string origin);
  Task<> save(std::string session, Json stream, std::filesystem::path file);

  DevTools& devtools_;
  Tabs& tabs_;
  std::string session_;  // of the tab in which a copy is being built
  bool quirks_ = false;
};

}  // namespace glovebox::agent

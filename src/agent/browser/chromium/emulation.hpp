#pragma once

#include <set>
#include <string>

#include "agent/browser/chromium/devtools.hpp"
#include "glovebox/protocol/browser_setup.hpp"

namespace glovebox::agent {

// Gives each tab, frame and worker those parts of a BrowserSetup for which Chromium has no flag.
class Emulation {
 public:
  Emulation(DevTools& devtools, BrowserSetup setup);

  // Whether shared workers and service workers must be attached to, and added.
  [[nodiscard]] bool has_locale() const { return setup_.locale != BrowserSetup().locale; }

  // For a new target, before it runs. The type is DevTools' own, such as "page".
  void add(const std::string& session, const std::string& type);
  void remove(const std::string& session);
  // A process has its locale from the first session that set it, and loses it when that one leaves. So it is
  // set again whenever one may have changed its process.
  void renew_locale();

 private:
  DevTools& devtools_;
  BrowserSetup setup_;
  std::set<std::string> localized_sessions_;
};

}  // namespace glovebox::agent

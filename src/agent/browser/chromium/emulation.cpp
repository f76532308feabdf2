#include "agent/browser/chromium/emulation.hpp"

#include "agent/browser/chromium/command_line.hpp"

namespace glovebox::agent {
namespace {

constexpr int kPositionAccuracyMetres = 10;

}  // namespace

Emulation::Emulation(DevTools& devtools, BrowserSetup setup) : devtools_(devtools), setup_(std::move(setup)) {
  if (!setup_.geolocation) return;
  devtools_.send(DevTools::kBrowser, "Browser.setPermission",
                 {{"permission", {{"name", "geolocation"}}}, {"setting", "granted"}});
}

void Emulation::add(const std::string& session, const std::string& type) {
  if (type == "worker" || type == "worklet") return;  // they have all from their page
  if (has_locale()) {
    localized_sessions_.insert(session);
    devtools_.send(session, "Emulation.setLocaleOverride", {{"locale", setup_.locale}});
  }
  // The headless shell gives its languages only to pages. The empty user agent changes nothing.
  if (type.ends_with("worker") && setup_.display == Display::kHeadless) {
    devtools_.send(session, "Network.setUserAgentOverride",
                   {{"userAgent", ""}, {"acceptLanguage", accepted_languages(setup_)}});
  }
  if (type != "page") return;
  if (const auto& place = setup_.geolocation) {
    devtools_.send(session, "Emulation.setGeolocationOverride",
                   {{"latitude", place->latitude},
                    {"longitude", place->longitude},
                    {"accuracy", kPositionAccuracyMetres}});
  }
  // Or a request for a passkey would open a dialog that blocks the tab.
  if (setup_.display == Display::kFull) devtools_.send(session, "WebAuthn.enable", {{"enableUI", false}});
  // A real window has a least width, and bars that come and go.
  if (setup_.display == Display::kFull) {
    devtools_.send(session, "Emulation.setDeviceMetricsOverride",
                   {{"width", setup_.viewport.width},
                    {"height", setup_.viewport.height},
                    {"deviceScaleFactor", 0},
                    {"mobile", false}});
  }
}

void Emulation::remove(const std::string& session) {
  if (localized_sessions_.erase(session) > 0) renew_locale();
}

void Emulation::renew_locale() {
  for (const std::string& session : localized_sessions_)
    devtools_.send(session, "Emulation.setLocaleOverride", {{"locale", setup_.locale}});
}

}  // namespace glovebox::agent

#include "agent/browser/chromium/command_line.hpp"

#include <fmt/format.h>

#include "glovebox/base/files.hpp"

namespace glovebox::agent {
namespace {

// The tab strip and the address bar.
constexpr int kToolbarHeight = 87;

// DeferRendererTasksAfterInput costs a frame's wait after each input, and RenderDocument a new compositor for
// each page.
constexpr std::string_view kSlowFeatures =
    "BackForwardCache,SpareRendererForSitePerProcess,PaintHolding,DeferRendererTasksAfterInput,"
    "RenderDocument";

constexpr std::string_view kDesktopFeatures =
    // These make requests of their own.
    "AutofillServerCommunication,MediaRouter,NetworkTimeServiceQuerying,OptimizationHints,Translate,"
    // These would open another address than the one asked for, or ask in a bubble that no tool sees.
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,LocalNetworkAccessChecks,"
    // This would undo the url_allowlist below.
    "DowngradeURLAllowlistWildcardToNeutral,"
    // These draw parts of the toolbar in a renderer, which costs a second of CPU at each start.
    "InitialWebUI,PreloadTopChromeWebUI,WebUIOmniboxPopup,WebUIOmniboxAimPopup,WebUIOmniboxFullPopup,"
    "WebUIReloadButton";

// Chromium refuses this port before it connects. Services that cannot be turned off are sent there.
constexpr std::string_view kNowhere = "https://localhost:1";

std::filesystem::path profile_folder(const ChromiumOptions& options) {
  return options.scratch_dir / "profile";
}

std::vector<std::string> headless_arguments(const Viewport& window) {
  return {
      fmt::format("--disable-features={}", kSlowFeatures),
      fmt::format("--screen-info={{{}x{}}}", window.width, window.height),
      "--log-level=2",
  };
}

std::vector<std::string> full_arguments() {
  return {
      fmt::format("--disable-features={},{}", kSlowFeatures, kDesktopFeatures),
      "--ozone-platform=x11",
      "--window-position=0,0",
      // It would log dozens of errors about the desktop services that a sandbox lacks.
      "--log-level=3",
      // No prompts and bars of its own, and none of the blocking that the headless shell lacks.
      "--enable-automation",
      "--no-first-run",
      "--no-default-browser-check",
      "--disable-search-engine-choice-screen",
      "--disable-infobars",
      "--noerrdialogs",
      "--deny-permission-prompts",
      "--disable-hang-monitor",
      "--disable-popup-blocking",
      "--disable-prompt-on-repost",
      "--disable-backgrounding-occluded-windows",
      "--password-store=basic",
      // WebGL with no GPU, which the headless shell has by default.
      "--enable-unsafe-swiftshader",
      // No requests of its own.
      "--disable-sync",
      "--disable-default-apps",
      "--disable-extensions",
      "--disable-component-extensions-with-background-pages",
      "--disable-client-side-phishing-detection",
      "--disable-domain-reliability",
      fmt::format("--gaia-url={}", kNowhere),
      fmt::format("--gcm-checkin-url={}", kNowhere),
      fmt::format("--component-updater=url-source={}", kNowhere),
  };
}

// A dialog of Chromium's own blocks all input to its tab, and no tool sees it. So none may open: devices and
// the screen are refused, and url_allowlist passes an application's link on unasked, to a helper that is not
// on the PATH.
constexpr std::string_view kPreferences = R"({
  "alternate_error_pages": {"enabled": false},
  "autofill": {"credit_card_enabled": false, "profile_enabled": false},
  "browser": {"enable_spellchecking": false},
  "credentials_enable_service": false,
  "download_bubble": {"partial_view_enabled": false},
  "hardware": {"screen_capture_enabled": false},
  "net": {"network_prediction_options": 2},
  "plugins": {"always_open_pdf_externally": true},
  "policy": {"url_allowlist": ["*"]},
  "profile": {
    "default_content_setting_values": {
      "automatic_downloads": 1, "bluetooth_guard": 2, "hid_guard": 2, "serial_guard": 2, "usb_guard": 2, "webid_api": 2
    },
    "mixed_forms_warnings": false,
    "password_manager_leak_detection": false
  },
  "safebrowsing": {"enabled": false},
  "search": {"suggest_enabled": false},
  "signin": {"allowed": false, "allowed_on_next_startup": false},
  "spellcheck": {"dictionaries": [], "dictionary": ""},
  "ssl": {"error_override_allowed": false},
  "translate": {"enabled": false}
})";

}  // namespace

Viewport window_size(const BrowserSetup& setup) {
  return {setup.viewport.width,
          setup.viewport.height + (setup.display == Display::kFull ? kToolbarHeight : 0)};
}

std::string accepted_languages(const BrowserSetup& setup) {
  const std::string language = setup.locale.substr(0, setup.locale.find('-'));
  return language == setup.locale ? language : setup.locale + "," + language;
}

std::vector<std::string> chromium_arguments(const ChromiumOptions& options) {
  const BrowserSetup& setup = options.setup;
  const Viewport window = window_size(setup);
  std::vector<std::string> arguments =
      setup.display == Display::kFull ? full_arguments() : headless_arguments(window);
  const std::vector<std::string> common = {
      "--remote-debugging-pipe",
      "--user-data-dir=" + profile_folder(options).string(),
      fmt::format("--window-size={},{}", window.width, window.height),
      "--lang=en-US",
      // All traffic takes the proxy, and there is none that a page did not ask for.
      fmt::format("--proxy-server=127.0.0.1:{}", options.proxy_port),
      "--proxy-bypass-list=<-loopback>",
      "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
      "--webrtc-ip-handling-policy=disable_non_proxied_udp",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-breakpad",
      "--no-pings",
      // Off by default in the headless shell. A frame from another site can then neither hang nor read the
      // page.
      "--site-per-process",
      // Fewer processes and less memory. The scratch folder is memory too.
      "--disable-gpu",
      "--in-process-gpu",
      "--no-unsandboxed-zygote",
      "--mute-audio",
      "--disk-cache-size=33554432",
      "--enable-features=NetworkServiceInProcess2",
      // Every tab runs at full speed, and takes input as soon as it has a document.
      "--disable-background-timer-throttling",
      "--disable-renderer-backgrounding",
      "--disable-smooth-scrolling",
      "--allow-pre-commit-input",
      // With no mouse attached, pages would take this for a touch screen and leave out their hover menus.
      ("--blink-settings=primaryHoverType=2,availableHoverTypes=2,"
       "primaryPointerType=4,availablePointerTypes=4"),
  };
  arguments.insert(arguments.end(), common.begin(), common.end());
  if (setup.locale != BrowserSetup().locale)
    arguments.push_back("--accept-lang=" + accepted_languages(setup));
  if (!options.has_own_sandbox) arguments.emplace_back("--no-sandbox");
  arguments.emplace_back("about:blank");
  return arguments;
}

void make_profile(const ChromiumOptions& options) {
  const std::filesystem::path profile = profile_folder(options);
  std::filesystem::remove_all(profile);
  if (options.setup.display != Display::kFull) return;
  std::filesystem::create_directories(profile / "Default");
  write_private_file(profile / "Default/Preferences", kPreferences);
}

}  // namespace glovebox::agent

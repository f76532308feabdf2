#include "agent/browser/chromium/guest_rules.hpp"

#include <algorithm>
#include <set>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

using Names = std::set<std::string_view>;

// A domain that a later Chromium adds is refused until it is listed here.
bool is_for_pages(std::string_view method) {
  static const Names whole_domains = {"Accessibility",
                                      "Animation",
                                      "Audits",
                                      "CSS",
                                      "CacheStorage",
                                      "Console",
                                      "DOM",
                                      "DOMDebugger",
                                      "DOMSnapshot",
                                      "DOMStorage",
                                      "Debugger",
                                      "DeviceOrientation",
                                      "Emulation",
                                      "EventBreakpoints",
                                      "Fetch",
                                      "IO",
                                      "IndexedDB",
                                      "Input",
                                      "Inspector",
                                      "LayerTree",
                                      "Log",
                                      "Media",
                                      "Network",
                                      "Overlay",
                                      "Page",
                                      "Performance",
                                      "PerformanceTimeline",
                                      "Profiler",
                                      "Runtime",
                                      "Schema",
                                      "Security",
                                      "ServiceWorker",
                                      "Storage",
                                      "WebAudio",
                                      "WebAuthn",
                                      "WebMCP"};
  static const Names others = {"Browser.cancelDownload",
                               "Browser.getVersion",
                               "Browser.getWindowBounds",
                               "Browser.getWindowForTarget",
                               "Browser.grantPermissions",
                               "Browser.resetPermissions",
                               "Browser.setContentsSize",
                               "Browser.setDownloadBehavior",
                               "Browser.setPermission",
                               "Browser.setWindowBounds",
                               "HeapProfiler.collectGarbage",
                               "HeapProfiler.disable",
                               "HeapProfiler.enable",
                               "Target.activateTarget",
                               "Target.attachToBrowserTarget",
                               "Target.attachToTarget",
                               "Target.autoAttachRelated",
                               "Target.closeTarget",
                               "Target.createBrowserContext",
                               "Target.createTarget",
                               "Target.detachFromTarget",
                               "Target.disposeBrowserContext",
                               "Target.getBrowserContexts",
                               "Target.getTargetInfo",
                               "Target.getTargets",
                               "Target.setAutoAttach",
                               "Target.setDiscoverTargets"};
  static const Names left_out = {"DOM.getFileInfo", "Page.addCompilationCache", "Page.setDownloadBehavior"};
  return !left_out.contains(method) &&
         (others.contains(method) || whole_domains.contains(method.substr(0, method.find('.'))));
}

bool is_of_the_web(const Json& address) {
  const std::string url =
      to_lower(address.is_string() ? address.get_ref<const std::string&>().substr(0, 20) : "?");
  const auto is_scheme = [&url](std::string_view scheme) { return url.starts_with(scheme); };
  return url.empty() ||
         std::ranges::any_of(Names{"http://", "https://", "data:", "blob:http", "about:blank"}, is_scheme);
}

}  // namespace

std::optional<std::string> refuse_guest_command(const std::string& method, const Json& params) {
  static const Names loading = {"Page.navigate", "Target.createTarget", "Network.loadNetworkResource",
                                "Fetch.continueRequest", "Network.continueInterceptedRequest"};
  if (!is_for_pages(method)) return quote(method) + " is not open to DevTools clients in Glovebox.";
  if (loading.contains(method) && params.contains("url") && !is_of_the_web(params["url"]))
    return "A DevTools client may open only http, https, data and blob addresses, and about:blank.";
  if (!member(params, "files").empty() || !member(member(params, "data"), "files").empty() ||
      member(params, "data").contains("filePaths"))
    return "A path would be the sandbox's, and not yours. Send the file's bytes, or use browser_upload with "
           "the workspace.";
  if (method == "Target.createBrowserContext" &&
      (params.contains("proxyServer") || params.contains("proxyBypassList") ||
       params.contains("originsWithUniversalNetworkAccess")))
    return R"(A context takes the session's own way to the web. Choose that with the session's "proxy".)";
  // Commands for a session that is not flat are wrapped in another, where they would not be seen.
  const bool attaches = method == "Target.attachToTarget" ||
                        (method == "Target.setAutoAttach" && member(params, "autoAttach") == true);
  if (attaches && member(params, "flatten") != true) return R"(Attach with "flatten": true.)";
  return std::nullopt;
}

}  // namespace glovebox::agent

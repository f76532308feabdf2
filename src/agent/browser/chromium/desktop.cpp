#include "agent/browser/chromium/desktop.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kQuotedDesktopScript.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr const char* kDesktopBinding = "gloveboxDesktop";  // as in web/desktop/hooks.js
constexpr int kMaxNoticeDepth = 2;

}  // namespace

Desktop::Desktop(DevTools& devtools, Traffic& traffic, News& news, bool has_position)
    : devtools_(devtools), traffic_(traffic), news_(news), has_position_(has_position) {
  watch_contexts();
  devtools.on("Runtime.bindingCalled", [this](const std::string& session, const Json& event) {
    try {
      if (member(event, "name") == kDesktopBinding) hear(session, event);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a page must not fill the log
    }
  });
  // A desktop browser allows this after any click. Reading stays refused, so no site learns what another
  // copied.
  devtools.send(DevTools::kBrowser, "Browser.setPermission",
                {{"permission", {{"name", "clipboard-write"}}}, {"setting", "granted"}});
}

void Desktop::install(DevTools& devtools, const std::string& session) {
  devtools.send(session, "Runtime.addBinding", {{"name", kDesktopBinding}});
  devtools.send_text(session, "Page.addScriptToEvaluateOnNewDocument",
                     fmt::format(R"({{"runImmediately":true,"source":{}}})", embedded::kQuotedDesktopScript));
}

// A document's origin is taken from Chromium, never from the page.
void Desktop::watch_contexts() {
  devtools_.on("Runtime.executionContextCreated", [this](const std::string& session, const Json& event) {
    const Json& context = member(event, "context");
    if (member(member(context, "auxData"), "isDefault") == true)
      origins_[session][integer_member(context, "id")] = string_member(context, "origin");
  });
  devtools_.on("Runtime.executionContextDestroyed", [this](const std::string& session, const Json& event) {
    origins_[session].erase(integer_member(event, "executionContextId"));
  });
  devtools_.on("Runtime.executionContextsCleared",
               [this](const std::string& session, const Json&) { origins_.erase(session); });
  devtools_.on("Target.detachedFromTarget", [this](const std::string&, const Json& event) {
    origins_.erase(string_member(event, "sessionId"));
  });
}

void Desktop::hear(const std::string& session, const Json& event) {
  const Json notice = parse_json(string_member(event, "payload"), kMaxNoticeDepth);
  const std::string kind = string_member(notice, "kind");
  const std::string name = clip(string_member(notice, "name"), 200);
  if (kind == "copy") {
    news_.desktop.copied = true;
    last_copy_ = {last_copy_.number + 1, clip(string_member(notice, "text"), kMaxCopiedBytes + 4)};
  } else if (kind == "permission") {
    // Without a position each request is refused. With one, only those that the page itself rules out.
    if (name == (has_position_ ? "position" : "position_here")) return;
    std::vector<std::string>& asked = news_.desktop.permissions;
    if (std::ranges::find(asked, name) == asked.end()) add_news(asked, name);
  } else if (kind == "save") {
    traffic_.expect_download(name);
  } else if (kind == "save_aborted") {
    traffic_.expect_download(std::nullopt);
  } else if (kind == "print") {
    const std::int64_t context = integer_member(event, "executionContextId");
    const std::map<std::int64_t, std::string>& known = origins_[session];
    const auto origin = known.find(context);
    printed(notice, fmt::format("{}/{}", session, context), origin == known.end() ? "" : origin->second);
  }
}

void Desktop::printed(const Json& notice, std::string source, std::string origin) {
  std::vector<Printout>& waiting = news_.desktop.printouts;
  if (member(notice, "replaces") == true)
    std::erase_if(waiting, [&source](const Printout& earlier) { return earlier.source == source; });
  if (waiting.size() >= DesktopNews::kMaxPrintouts) {
    news_.desktop.printed_more = true;
    return;
  }
  std::string copy = string_member(notice, "copy");
  waiting.push_back({.source = std::move(source),
                     .origin = std::move(origin),
                     .title = clip(string_member(notice, "title"), 5000),
                     .copy = copy.size() > Printout::kMaxBytes ? "" : std::move(copy),
                     .quirks = member(notice, "quirks") == true,
                     .has_gaps = member(notice, "hasGaps") == true});
}

}  // namespace glovebox::agent

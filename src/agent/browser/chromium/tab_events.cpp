// How Tabs follows Chromium's events.
#include "agent/browser/chromium/desktop.hpp"
#include "agent/browser/chromium/tabs.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

Json auto_attach(const std::vector<std::string_view>& types) {
  Json filter = Json::array();
  for (const std::string_view type : types) filter.push_back({{"type", type}});
  return {{"autoAttach", true}, {"waitForDebuggerOnStart", true}, {"flatten", true}, {"filter", filter}};
}

// A new target is held until this is done, so none of its events is missed.
void prepare_session(DevTools& devtools, const std::string& session) {
  devtools.send(session, "Page.enable");
  devtools.send(session, "Runtime.enable");
  devtools.send(session, "DOMStorage.enable");
  devtools.send(session, "Network.enable",
                {{"maxTotalBufferSize", 0}, {"maxResourceBufferSize", 0}, {"maxPostDataSize", 1}});
  devtools.send(session, "Page.setInterceptFileChooserDialog", {{"enabled", true}});
  devtools.send(session, "Emulation.setFocusEmulationEnabled", {{"enabled", true}});
  Desktop::install(devtools, session);
  // Chromium holds a page's workers too, even those that the filter leaves out, which then never start.
  devtools.send(session, "Target.setAutoAttach", auto_attach({"iframe", "worker", "worklet"}));
  devtools.send(session, "Runtime.runIfWaitingForDebugger");
}

}  // namespace

void Tabs::watch_targets() {
  devtools_.on("Target.attachedToTarget",
               [this](const std::string& session, const Json& event) { attached(session, event); });
  devtools_.on("Target.detachedFromTarget", [this](const std::string&, const Json& event) {
    detached(string_member(event, "sessionId"));
  });
  devtools_.on("Inspector.targetCrashed", [this](const std::string& session, const Json&) {
    Tab* tab = with_session(session);
    if (tab == nullptr || tab->session != session) return;
    tab->crashed = true;
    tab->dialog.reset();
    tab->loading = Loading::kDone;
  });
  devtools_.on("Page.windowOpen", [this](const std::string&, const Json&) { tab_expected_ = acting_; });
  std::vector<std::string_view> types = {"page"};
  if (emulation_.has_locale()) types.insert(types.end(), {"shared_worker", "service_worker"});
  devtools_.send(DevTools::kBrowser, "Target.setAutoAttach", auto_attach(types));
}

void Tabs::attached(const std::string& parent_session, const Json& event) {
  const std::string session = string_member(event, "sessionId");
  const Json& target = member(event, "targetInfo");
  const std::string type = string_member(target, "type");
  if (type == "browser") return;  // a guest's
  if (unclaimed_ && type == "page") return unclaimed_->push_back(event);
  emulation_.add(session, type);
  if (type != "page" && type != "iframe") {
    devtools_.send(session, "Runtime.runIfWaitingForDebugger");
    return;
  }
  prepare_session(devtools_, session);
  if (type == "page") {
    add_tab(session, target);
  } else if (const Tab* tab = with_session(parent_session)) {
    frames_[string_member(target, "targetId")] = {
        .parent = string_member(target, "parentFrameId"), .main_frame = tab->main_frame, .session = session};
  }
}

void Tabs::add_tab(const std::string& session, const Json& target) {
  const FrameId frame = string_member(target, "targetId");
  tab_expected_ = false;
  if (tabs_.size() >= kMaxTabs && !opening_) {
    devtools_.send(DevTools::kBrowser, "Target.closeTarget", {{"targetId", frame}});
    add_news(news_.script_errors, std::string("A new tab was refused, as too many are open."));
    return;
  }
  tabs_.push_back({.id = "t" + std::to_string(++last_number_),
                   .main_frame = frame,
                   .session = session,
                   .opener = string_member(target, "openerId")});
  frames_[frame] = {.main_frame = frame, .session = session};
  if (opening_) return;
  Tab& tab = tabs_.back();
  tab.awaits_first_page = tabs_.size() > 1;
  if (tabs_.size() > 1) add_news(news_.opened_tabs, tab.id);
  if (acting_ || tabs_.size() == 1) current_ = frame;
}

void Tabs::detached(const std::string& session) {
  devtools_.abandon(session);
  emulation_.remove(session);
  const Tab* tab = with_session(session);
  if (tab == nullptr || tab->session != session) {
    std::erase_if(frames_, [&session](const auto& entry) { return entry.second.session == session; });
    return;
  }
  const Tab closed = *tab;
  std::erase_if(frames_,
                [&closed](const auto& entry) { return entry.second.main_frame == closed.main_frame; });
  tabs_.remove_if([&closed](const Tab& other) { return other.main_frame == closed.main_frame; });
  if (std::erase(news_.opened_tabs, closed.id) == 0) add_news(news_.closed_tabs, closed.id);
  if (tabs_.empty()) {
    devtools_.send(DevTools::kBrowser, "Target.createTarget", {{"url", "about:blank"}});
  } else if (closed.main_frame == current_) {
    const Tab* opener = with_main_frame(closed.opener);
    select(opener != nullptr ? *opener : tabs_.back());
  }
}

void Tabs::watch_frames() {
  devtools_.on("Page.frameAttached", [this](const std::string& session, const Json& event) {
    const Tab* tab = with_session(session);
    if (tab == nullptr) return;
    frames_[string_member(event, "frameId")] = {
        .parent = string_member(event, "parentFrameId"), .main_frame = tab->main_frame, .session = session};
  });
  devtools_.on("Page.frameDetached", [this](const std::string&, const Json& event) {
    // A frame that is swapped lives on in another process.
    if (member(event, "reason") != "swap") frames_.erase(string_member(event, "frameId"));
  });
  devtools_.on("Page.frameNavigated",
               [this](const std::string& session, const Json& event) { navigated(session, event); });
  devtools_.on("Runtime.executionContextCreated", [this](const std::string& session, const Json& event) {
    const Json& context = member(event, "context");
    const auto frame = frames_.find(string_member(member(context, "auxData"), "frameId"));
    if (frame == frames_.end() || frame->second.session != session ||
        member(context, "name") != world_name(frame->first))
      return;
    frame->second.unused_context = integer_member(context, "id");
  });
  devtools_.on("Page.navigatedWithinDocument", [this](const std::string&, const Json& event) {
    Tab* tab = with_main_frame(string_member(event, "frameId"));
    if (tab == nullptr) return;
    const std::string left = std::exchange(tab->url, string_member(event, "url"));
    arrived_ = true;
    tab->provenance.moved_within_document(left, tab->url);
    if (tab->loading_url == tab->url && tab->loading == Loading::kAwaitingServer)
      tab->loading = Loading::kDone;
  });
}

void Tabs::navigated(const std::string& session, const Json& event) {
  const Json& frame = member(event, "frame");
  const FrameId id = string_member(frame, "id");
  emulation_.renew_locale();
  if (const auto found = frames_.find(id); found != frames_.end()) {
    found->second.session = session;
    found->second.world.reset();
    found->second.unused_context = 0;
    found->second.draft = {};
  }
  Tab* tab = with_main_frame(id);
  if (tab == nullptr) return;
  std::erase_if(frames_,
                [&id](const auto& entry) { return entry.second.main_frame == id && entry.first != id; });
  tab->url = string_member(frame, "unreachableUrl");
  // Only a document that a server sent has had its headers looked at.
  if (!string_member(frame, "url").starts_with("http")) tab->bot_check.reset();
  if (tab->url.empty()) tab->url = string_member(frame, "url") + string_member(frame, "urlFragment");
  tab->origin = tab->unread_origin = string_member(frame, "securityOrigin");
  tab->loading = Loading::kDocument;
  tab->crashed = false;
  tab->awaits_first_page = false;
  ++tab->documents;
  tab->writes_sent = 0;
  arrived_ = true;
  tab->provenance.arrived(tab->url);
}

void Tabs::watch_loading() {
  devtools_.on("Page.frameRequestedNavigation", [this](const std::string& session, const Json& event) {
    navigation_requested(session, event);
  });
  devtools_.on("Page.frameStartedNavigating", [this](const std::string&, const Json& event) {
    Tab* tab = with_main_frame(string_member(event, "frameId"));
    if (tab == nullptr) return;
    emulation_.renew_locale();  // Chromium holds it back, and gives it to the next document first
    tab->loading = Loading::kAwaitingServer;
    tab->loading_url = string_member(event, "url");
  });
  devtools_.on("Page.domContentEventFired", [this](const std::string& session, const Json&) {
    Tab* tab = with_session(session);
    if (tab != nullptr && tab->session == session && tab->loading == Loading::kDocument) {
      tab->loading = Loading::kResources;
    }
  });
  devtools_.on("Page.frameStoppedLoading", [this](const std::string&, const Json& event) {
    if (Tab* tab = with_main_frame(string_member(event, "frameId"))) tab->loading = Loading::kDone;
  });
}

void Tabs::navigation_requested(const std::string& session, const Json& event) {
  Tab* tab = with_main_frame(string_member(event, "frameId"));
  const bool stays_here = member(event, "disposition") == "currentTab";
  if (!stays_here) {
    tab = with_session(session);
    tab_expected_ = acting_ && member(event, "disposition") != "download";
  }
  if (tab == nullptr) return;
  const std::string reason = string_member(event, "reason");
  if (reason == "formSubmissionGet") tab->provenance.form_submitted(string_member(event, "url"));
  if (reason == "anchorClick" && acting_) tab->provenance.asked_for(string_member(event, "url"));
}

void Tabs::watch_prompts() {
  devtools_.on("Page.javascriptDialogOpening", [this](const std::string& session, const Json& event) {
    if (Tab* tab = with_session(session)) {
      tab->dialog = Dialog{.type = string_member(event, "type"),
                           .message = clip(string_member(event, "message"), 2000),
                           .default_text = clip(string_member(event, "defaultPrompt"), 2000)};
    }
  });
  devtools_.on("Page.javascriptDialogClosed", [this](const std::string& session, const Json&) {
    if (Tab* tab = with_session(session)) tab->dialog.reset();
  });
  devtools_.on("Page.fileChooserOpened", [this](const std::string&, const Json& event) {
    const auto found = frames_.find(string_member(event, "frameId"));
    if (found == frames_.end()) return;
    found->second.chooser_input = integer_member(event, "backendNodeId");
    chooser_opened_ = true;
  });
}

}  // namespace glovebox::agent

#include "agent/browser/chromium/tabs.hpp"

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

Error page_changed() {
  return {ErrorCode::kPageChanged, "The page changed meanwhile. Take a new snapshot."};
}

template <typename List>
auto* find_tab(List& tabs, std::string Tab::* key, const std::string& value) {
  const auto found = std::ranges::find(tabs, value, key);
  return found == tabs.end() ? nullptr : &*found;
}

}  // namespace

Tabs::Tabs(DevTools& devtools, News& news, const BrowserSetup& setup)
    : devtools_(devtools), news_(news), emulation_(devtools, setup) {
  watch_targets();
  watch_frames();
  watch_loading();
  watch_prompts();
}

Tab& Tabs::current() {
  Tab* tab = with_main_frame(current_);
  if (tab == nullptr) throw page_changed();
  return *tab;
}

const Tab* Tabs::find_current() const {
  return find_tab(tabs_, &Tab::main_frame, current_);
}

Tab* Tabs::with_id(const std::string& id) {
  return find_tab(tabs_, &Tab::id, id);
}

Tab* Tabs::with_main_frame(const FrameId& frame) {
  return find_tab(tabs_, &Tab::main_frame, frame);
}

Tab* Tabs::with_frame(const FrameId& frame) {
  const auto found = frames_.find(frame);
  return found == frames_.end() ? nullptr : with_main_frame(found->second.main_frame);
}

Tab* Tabs::with_session(const std::string& session) {
  for (const auto& [id, state] : frames_) {
    if (state.session == session) return with_main_frame(state.main_frame);
  }
  return nullptr;
}

const Tab* Tabs::with_dialog() const {
  const Tab* shown = find_current();
  if (shown != nullptr && shown->dialog) return shown;
  const auto found =
      std::ranges::find_if(tabs_, [](const Tab& tab) { return tab.dialog && !tab.dialog->is_sign_in(); });
  return found == tabs_.end() ? nullptr : &*found;
}

FrameState& Tabs::frame(const FrameId& id) {
  const auto found = frames_.find(id);
  if (found == frames_.end() || found->second.main_frame != current_) throw page_changed();
  return found->second;
}

std::vector<Frame> Tabs::current_frames() const {
  std::vector<Frame> found = {{.id = current_}};
  for (const auto& [id, state] : frames_) {
    if (state.main_frame == current_ && id != current_) found.push_back({id, state.parent});
  }
  return found;
}

std::vector<FrameState*> Tabs::frames_of(const Tab& tab) {
  std::vector<FrameState*> found = {&frames_[tab.main_frame]};
  for (auto& [id, state] : frames_) {
    if (state.main_frame == tab.main_frame && id != tab.main_frame) found.push_back(&state);
  }
  return found;
}

FrameState* Tabs::with_world(const World& world) {
  for (auto& [id, state] : frames_) {
    if (state.world.get() == &world) return &state;
  }
  return nullptr;
}

Task<> Tabs::open() {
  opening_ = true;
  const OnExit done([this] { opening_ = false; });
  const auto created = devtools_.send(DevTools::kBrowser, "Target.createTarget", {{"url", "about:blank"}});
  const Json target = co_await devtools_.wait(created);
  // Chromium attaches to a target before it answers.
  Tab* tab = with_main_frame(string_member(target, "targetId"));
  if (tab == nullptr) throw page_changed();
  select(*tab);
  const auto ready = devtools_.send(tab->session, "Page.getFrameTree");
  co_await devtools_.wait(ready);
}

Task<Tabs::Unlisted> Tabs::open_unlisted() {
  std::vector<Json>& came = unclaimed_.emplace();
  const OnExit list_others([this, &came] {
    const std::vector<Json> others = std::move(came);
    unclaimed_.reset();
    for (const Json& event : others) attached(DevTools::kBrowser, event);
  });
  const auto created = devtools_.send(DevTools::kBrowser, "Target.createTarget",
                                      {{"url", "about:blank"}, {"background", true}});
  const Json reply = co_await devtools_.wait(created);
  Unlisted tab{.target = string_member(reply, "targetId")};
  const auto own = std::ranges::find(came, tab.target, [](const Json& event) {
    return string_member(member(event, "targetInfo"), "targetId");
  });
  if (own == came.end()) throw page_changed();
  tab.session = string_member(*own, "sessionId");
  came.erase(own);
  co_return tab;
}

void Tabs::select(const Tab& tab) {
  current_ = tab.main_frame;
  devtools_.send(tab.session, "Page.bringToFront");
}

Task<> Tabs::close(std::string id) {
  if (tabs_.size() == 1) co_await open();
  const Tab* tab = with_id(id);
  if (tab == nullptr) co_return;
  const auto closed =
      devtools_.send(DevTools::kBrowser, "Target.closeTarget", {{"targetId", tab->main_frame}});
  detached(std::string(tab->session));
  std::erase(news_.closed_tabs, id);
  co_await devtools_.wait(closed);
}

void Tabs::close_if_unused(const FrameId& frame) {
  const Tab* tab = with_main_frame(frame);
  if (tab == nullptr || !tab->awaits_first_page || tabs_.size() == 1) return;
  devtools_.send(DevTools::kBrowser, "Target.closeTarget", {{"targetId", frame}});
  detached(std::string(tab->session));
}

void Tabs::rename_current(const std::string& id) {
  current().id = id;
  last_number_ = std::max(last_number_, parse_count(std::string_view(id).substr(1)).value_or(0));
}

Task<Json> Tabs::wait(DevTools::Pending pending, Duration limit, std::stop_token stop) {
  const Deadline deadline = after(limit);
  const FrameId asked = current_;
  while (!pending->ready) {
    if (with_dialog() != nullptr) throw Error(ErrorCode::kDialogOpen, "A dialog is open.");
    if (current().crashed) {
      throw Error(ErrorCode::kPageCrashed,
                  "The page has crashed. Use browser_navigate to reload it or go on.");
    }
    // Chromium holds back commands while a tab waits for its next document.
    if (current_ != asked || current().loading == Loading::kAwaitingServer) throw page_changed();
    const bool in_time = co_await devtools_.wait_for_message(deadline, stop);
    if (!in_time) {
      throw Error(ErrorCode::kPageHung,
                  "The page is not responding. It may only be busy: use browser_wait. If it stays so, use "
                  "browser_navigate to reload it or go on.");
    }
  }
  co_return pending->take();
}

void Tabs::begin_action() {
  acting_ = true;
  arrived_ = false;
  tab_expected_ = false;
  chooser_opened_ = false;
  if (Tab* tab = with_main_frame(current_)) tab->provenance.acted_on(tab->url);
}

void Tabs::end_action() {
  acting_ = false;
  tab_expected_ = false;
}

}  // namespace glovebox::agent

#pragma once

#include <list>
#include <map>
#include <set>

#include "agent/browser/chromium/devtools.hpp"
#include "agent/browser/chromium/emulation.hpp"
#include "agent/browser/chromium/provenance.hpp"
#include "agent/browser/page.hpp"

namespace glovebox::agent {

// An open tab, as Chromium's events last described it.
struct Tab {
  std::string id;  // as the model knows it
  FrameId main_frame;
  std::string session;
  FrameId opener;
  std::string url = "about:blank";
  std::string origin;
  Loading loading = Loading::kDone;
  std::string loading_url;
  std::optional<Dialog> dialog;
  bool crashed = false;
  bool keeps_script = false;       // Chromium runs the page script in each of its documents
  bool awaits_first_page = false;  // a page opened it, and it has shown nothing yet
  std::string unread_origin;       // of a new document, until its local storage has been read
  Provenance provenance;
  int documents = 0;                  // how many it has shown
  int writes_sent = 0;                // requests other than GET, by its present document
  std::optional<BotCheck> bot_check;  // by its document's headers
};

// The page script's place in one document.
struct World {
  std::int64_t context = 0;
  std::string script;          // an object id
  DevTools::Pending document;  // its object in the page's own world
  std::set<std::pair<std::int64_t, std::string>> known_listeners;
  std::set<FrameId> known_frames;
};

// Each frame gets its own world. In a shared one, a node could carry another frame's classes, and fail
// instanceof.
inline std::string world_name(const FrameId& frame) {
  return "glovebox-" + frame;
}

// What a document holds that would go with it, as its page script last told. web/page/drafts makes it.
struct Draft {
  Json content;
  std::size_t bytes = 0;
  std::int64_t number = 0;
  std::int64_t changes = 0;
  std::int64_t choices = 0;
  bool has_new_change = false;  // since the last save
  bool has_new_choice = false;
  bool was_used_by_hand = false;  // and the script has yet to hear of it
};

// What is known of one frame. It lasts across the frame's documents; its World does not.
struct FrameState {
  FrameId parent;
  FrameId main_frame;
  std::string session;
  std::shared_ptr<World> world;
  std::int64_t unused_context = 0;  // Chromium makes a frame's world again in its next document
  std::int64_t chooser_input = 0;   // the node behind a file chooser that the script has yet to hear of
  Draft draft;
};

// Chromium's tabs and frames, kept up to date from its events.
class Tabs {
 public:
  // A blank tab of the agent's own, which waits for Runtime.runIfWaitingForDebugger. Its opener closes it.
  struct Unlisted {
    std::string target;
    std::string session;
  };

  Tabs(DevTools& devtools, News& news, const BrowserSetup& setup);

  // Throws ErrorCode::kPageChanged in the moment between the last tab's closing and its replacement.
  Tab& current();
  [[nodiscard]] const Tab* find_current() const;
  [[nodiscard]] const std::list<Tab>& all() const { return tabs_; }
  Tab* with_id(const std::string& id);
  Tab* with_main_frame(const FrameId& frame);
  Tab* with_frame(const FrameId& frame);
  Tab* with_session(const std::string& session);
  // Tabs can share a process, so a script's dialog in any of them may hold up the current one.
  [[nodiscard]] const Tab* with_dialog() const;
  FrameState& frame(const FrameId& id);
  [[nodiscard]] std::vector<Frame> current_frames() const;
  // The main frame comes first.
  std::vector<FrameState*> frames_of(const Tab& tab);
  FrameState* with_world(const World& world);

  Task<> open();
  Task<Unlisted> open_unlisted();
  void select(const Tab& tab);
  Task<> close(std::string id);
  // Closes a tab that a page opened only for its address to turn out to be a download.
  void close_if_unused(const FrameId& frame);
  // Gives the current tab another name, which later tabs will not get.
  void rename_current(const std::string& id);

  // Waits for a reply that needs the current tab's renderer.
  Task<Json> wait(DevTools::Pending pending, Duration limit, std::stop_token stop);

  void begin_action();
  void end_action();
  [[nodiscard]] bool acting() const { return acting_; }
  [[nodiscard]] bool arrived() const { return arrived_; }
  [[nodiscard]] bool tab_expected() const { return tab_expected_; }
  [[nodiscard]] bool chooser_opened() const { return chooser_opened_; }

 private:
  void watch_targets();
  void watch_frames();
  void watch_loading();
  void watch_prompts();
  void attached(const std::string& parent_session, const Json& event);
  void add_tab(const std::string& session, const Json& target);
  void detached(const std::string& session);
  void navigated(const std::string& session, const Json& event);
  void navigation_requested(const std::string& session, const Json& event);

  DevTools& devtools_;
  News& news_;
  Emulation emulation_;
  std::list<Tab> tabs_;
  std::map<FrameId, FrameState> frames_;
  FrameId current_;
  std::int64_t last_number_ = 0;
  bool opening_ = false;
  std::optional<std::vector<Json>> unclaimed_;  // tabs that came while open_unlisted() waits for its own
  bool acting_ = false;
  bool arrived_ = false;
  bool tab_expected_ = false;
  bool chooser_opened_ = false;
};

}  // namespace glovebox::agent

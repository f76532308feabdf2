#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "agent/browser/bot_check.hpp"
#include "agent/browser/desktop_news.hpp"
#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::agent {

// What a wait for the page throws on a stop.
inline Error stopped_error() {
  return {ErrorCode::kCancelled, "The call was stopped."};
}

inline constexpr std::size_t kMaxTabs = 20;

// Names a frame for as long as the frame lives.
using FrameId = std::string;

// A frame of the current tab, and its place in the tree.
struct Frame {
  FrameId id;
  FrameId parent;  // empty for a tab's main frame
};

// In CSS pixels.
struct Point {
  double x = 0;
  double y = 0;
};

// A rectangle of a document, in CSS pixels.
struct Area {
  Point corner;  // from the top left of the document
  double width = 0;
  double height = 0;
};

// What a screenshot shows, and how large it is.
struct Shot {
  Area area;
  double scale = 1;               // pixels of the picture for each CSS pixel, on any screen
  bool is_screen = false;         // the area is what is on screen now
  bool is_beyond_screen = false;  // a part of it is not. Chromium then hides the page's scroll bar
};

// A move in a tab's history.
enum class HistoryStep : std::uint8_t { kBack, kForward, kReload };

// An open tab. Its id is never given to another. The page chooses its title, so quote that.
struct TabInfo {
  std::string id;
  std::string url;
  std::string title;
  bool current = false;
};

// A dialog of the browser's own. While it is open, its page answers nothing.
struct Dialog {
  static constexpr const char* kSignIn = "sign_in";

  std::string type;     // alert, confirm, prompt, beforeunload, or kSignIn for HTTP authentication
  std::string message;  // of a sign-in, its realm
  std::string default_text;
  std::string origin;        // that asks for a sign-in
  bool was_refused = false;  // it asks again, after an answer

  [[nodiscard]] bool is_sign_in() const { return type == kSignIn; }
};

// The answer to a sign-in.
struct Credentials {
  std::string username;
  std::string password;
};

// What a tab still waits for, from nothing to the first byte of its next document.
enum class Loading : std::uint8_t { kDone, kResources, kDocument, kAwaitingServer };

// What the current tab is doing now.
struct Activity {
  std::string tab_id;
  std::string url;
  Loading loading = Loading::kDone;
  std::string loading_url;
  bool from_submission = false;  // to load the page again could repeat one
  std::optional<Dialog> dialog;
  bool arrived = false;       // at a page, or a place in one, since the action began
  bool tab_expected = false;  // the page has asked for a new tab
  bool file_chooser = false;  // the action opened one
  bool input_left = false;    // the last batch of input was interrupted with more than key releases unsent
  int downloads = 0;          // that the action began, and are not yet whole
  // Of the requests that the action began: those still open, and how many have ended.
  std::vector<std::string> open_requests;
  int ended_requests = 0;
  Deadline last_request_ended;
  bool wrote_to_socket = false;
  Deadline socket_busy_until;         // that WebSocket may still be answering
  std::optional<BotCheck> bot_check;  // if the document's headers announced one
};

// A request that had a network error, an HTTP error, or was held back.
struct FailedRequest {
  std::string url;
  std::string network_error;  // empty if the server answered, with `status`
  int status = 0;
  std::string refusal;  // a sentence, if the adapter itself or a bot check held the request back
};

// A download that has ended, whole or not.
struct Download {
  std::string name;            // as the site suggests it
  std::filesystem::path file;  // empty if it failed or stays with the user
  bool stays_with_user = false;
};

// What has happened, and has not been told to the model yet. Each list is bounded.
struct News {
  std::optional<FailedRequest> failed_navigation;
  std::vector<FailedRequest> failed_requests;
  std::vector<std::string> script_errors;
  std::vector<std::string> opened_tabs;
  std::vector<std::string> closed_tabs;
  std::vector<std::string> begun_downloads;
  std::vector<Download> downloads;
  bool download_unseen = false;  // a tab closed with no page, as it does for one that the adapter cannot see
  DesktopNews desktop;
};

// Adds to one of the lists in News, unless it is full.
template <typename Item>
void add_news(std::vector<Item>& list, Item item) {
  constexpr std::size_t kMaxItems = 20;
  if (list.size() < kMaxItems) list.push_back(std::move(item));
}

// All that the tools need of a browser. Calls are about the current tab, and throw an Error rather
// than wait on a dialog, a dead page or a stop.
class Page {
 public:
  virtual ~Page() = default;

  // Ends once frames() and activity() are known.
  virtual Task<> ready(std::stop_token /*stop*/) { co_return; }

  // Whether it has only ever been blank, so that there is nothing to look at.
  [[nodiscard]] virtual bool is_untouched() const { return false; }

  // Whether it is driven by an extension of release 0.1, whose page script ignores newer arguments.
  [[nodiscard]] virtual bool is_outdated() const { return false; }

  // The main frame comes first.
  [[nodiscard]] virtual std::vector<Frame> frames() const = 0;

  // Runs a function of the page script. When the script asks, the adapter reveals to it what only
  // DevTools sees: closed shadow roots, listeners, the owners of frames and the input behind a chooser.
  virtual Task<Json> call(FrameId frame, std::string function, Json argument, std::stop_token stop) = 0;
  // The events are those of web/page/input/events.js, with points in the main frame's viewport.
  virtual Task<> send_input(Json events, std::stop_token stop) = 0;
  // An adapter may send an action's input by itself, to save round trips. If it has done so since the last
  // call, this is the `meaning` of the last step that it carried out.
  virtual std::optional<std::string> take_given_input() { return std::nullopt; }

  // Gives the files to the input that the frame's page script has picked.
  virtual Task<> set_files(FrameId frame, std::vector<std::filesystem::path> files, std::stop_token stop) = 0;
  // Has the page script learn again of a file chooser that is still open, and gives its frame.
  virtual std::optional<FrameId> offer_open_chooser() { return std::nullopt; }

  // These two only begin the load, after freeing a tab that is stuck. False: the history ends here.
  virtual Task<> navigate(std::string url, std::stop_token stop) = 0;
  virtual Task<bool> go(HistoryStep step, std::stop_token stop) = 0;
  virtual Task<> answer_dialog(bool accept, std::string text) = 0;
  // False if the request that asked has ended, so that they wait for the page to make it again.
  virtual Task<bool> sign_in(Credentials /*credentials*/) { co_return false; }

  virtual Task<std::vector<TabInfo>> tabs() = 0;
  virtual Task<> open_tab() = 0;
  virtual Task<> select_tab(std::string id) = 0;
  virtual Task<> close_tab(std::string id) = 0;

  // A JPEG in base64.
  virtual Task<std::string> screenshot(Shot shot, std::stop_token stop) = 0;
  virtual Task<> print_to_pdf(std::filesystem::path file, std::stop_token stop) = 0;
  // For a Printout of news(). `secrets` are those of its site, or null in a session that has none.
  virtual Task<PrintedCopy> print_copy(Printout /*printout*/, Json /*secrets*/,
                                       std::filesystem::path /*file*/) {
    throw Error(ErrorCode::kInternal, "This browser prints by itself.");
  }
  // Runs a script among the page's own, and returns its value.
  virtual Task<Json> evaluate(std::string script, std::stop_token stop) = 0;

  // Requests, tabs and downloads that begin between these two calls count as effects of the action.
  virtual void begin_action() = 0;
  virtual void end_action() = 0;

  [[nodiscard]] virtual Activity activity() const = 0;
  // The caller removes what it has told.
  virtual News& news() = 0;
  // False at the deadline.
  virtual Task<bool> wait_for_event(Deadline deadline, std::stop_token stop) = 0;
};

}  // namespace glovebox::agent

#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/agent/browser/guard.hpp"
#include "glovebox/agent/browser/inspector.hpp"
#include "glovebox/agent/browser/restart.hpp"
#include "glovebox/agent/browser/screen.hpp"
#include "glovebox/agent/browser/workspace.hpp"
#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/base/url.hpp"
#include "glovebox/net/websocket.hpp"
#include "glovebox/protocol/browser_setup.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::agent {

// What a control is wanted for: a link called "Name" is no rival to the field called "Name".
enum class ControlUse : std::uint8_t { kClick, kFill, kCheck };

// A state whose "next_ref" has risen by less, and is otherwise the same, need not be stored again.
inline constexpr std::int64_t kMaxUnsavedRefs = 5000;

// The browser as the rest of the agent sees it. Calls come one at a time, and each has a time limit.
class Browser {
 public:
  virtual ~Browser() = default;

  // Adds the browser_* tools.
  virtual void register_tools(mcp::Server& server) = 0;

  // How many controls have this name, apart from letter case and words such as "the", "field" and
  // "button". If it is one, the tools take the same name as a target for that control.
  virtual Task<int> count_controls(std::string name, ControlUse use, std::stop_token stop) = 0;

  // The results of a script's actions go to the script. This gives, in about `budget` characters, what they
  // would have told a model in all, and later results count changes from there.
  virtual void begin_script() = 0;
  virtual std::string end_script(std::size_t budget) = 0;

  virtual PageInspector& inspector() = 0;
  // Null for a user's own tab.
  virtual Screen* screen() { return nullptr; }

  // Its storage and pages, as in protocol/browser_state.hpp. A member or a section that is left out has not
  // changed. The format is stored, so later versions must read it.
  virtual Task<Json> save_state() = 0;
  // The same without the pages, and with nothing to follow. It may take long, and may run beside other calls.
  virtual Task<Json> save_storage() { co_return Json::object(); }

  // Brings a saved state, with its sections among its members, into a fresh browser.
  virtual Task<std::vector<Loss>> restore_state(Json state) = 0;
  virtual Bearing bearing_of(const Loss& /*loss*/) { return Bearing::kHere; }

  // What a caller is told when its session goes on in a new sandbox.
  [[nodiscard]] virtual std::string restart_note() const = 0;

  // Whether its pages, with all that was typed in them, outlive the sandbox.
  [[nodiscard]] virtual bool keeps_pages() const { return false; }

  // While no turn runs and nobody watches, pages that keep a core busy may be slowed down.
  virtual void set_idle(bool /*is_idle*/) {}

  // Shares it with a DevTools client, until that leaves.
  virtual Task<> lend(net::WebSocket /*client*/) { co_return; }

  // A message from the user's browser, which the gateway has relayed.
  virtual void take_relayed(const Json& /*message*/) {}
};

// A browser that runs in this sandbox, and so may die in it.
class OwnBrowser : public Browser {
 public:
  // Ends when the browser is gone for good, with the cause.
  virtual Task<std::string> wait_until_lost() = 0;
  // Ends all its processes, after which wait_until_lost() ends.
  virtual void kill() = 0;
};

// How to start Chromium. It gets no network but the proxy, and writes only to `scratch_dir`.
struct ChromiumOptions {
  BrowserSetup setup;
  std::filesystem::path headless_program;
  std::filesystem::path full_program;
  std::filesystem::path scratch_dir;  // writable: the profile and downloads go here
  std::uint16_t proxy_port = 0;       // on 127.0.0.1; all traffic goes through it
  bool has_own_sandbox = true;        // which needs the right to make namespaces
  // Why the proxy lately refused, or could not reach, this server. Chromium sees only a failed connection.
  std::function<std::optional<std::string>(const HostPort& server)> explain_failure;
  Workspace* workspace = nullptr;     // for uploads, downloads and PDFs; it must outlive the browser
  Guard* guard = nullptr;             // so must this
  StateParts* state_parts = nullptr;  // and this
};

// Starts Chromium with one blank tab. Throws an Error with Chromium's own complaint if it fails.
Task<std::unique_ptr<OwnBrowser>> start_chromium(ChromiumOptions options);

// The tabs that a user shares through the extension. `relay` sends it a message.
std::unique_ptr<Browser> make_users_browser(std::function<void(Json)> relay, Workspace& workspace,
                                            Guard& guard);

}  // namespace glovebox::agent

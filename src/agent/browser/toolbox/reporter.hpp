#pragma once

#include "agent/browser/toolbox/action_runner.hpp"
#include "glovebox/agent/browser/workspace.hpp"
#include "glovebox/base/url.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::agent {

// What the tools need besides the page.
struct Surroundings {
  std::filesystem::path scratch_dir;
  Workspace* workspace = nullptr;
  std::function<std::optional<std::string>(const HostPort& server)> explain_failure;
  bool is_headless = false;

  // Throws if there is none.
  [[nodiscard]] Workspace& files() const;
};

// Waits for the page to answer an action, and words what happened since the model last looked.
class Reporter {
 public:
  Reporter(Page& page, ScriptClient& script, const Surroundings& surroundings)
      : page_(page), script_(script), surroundings_(surroundings) {}

  // Throws unless the page can be read and acted on, after waiting for one that is on its way.
  Task<> require_page(std::stop_token stop);
  // Waits for the loads, tabs and requests that the action began. False if there was none.
  Task<bool> wait_for_page(Duration server_limit, std::stop_token stop);

  // Nothing if a dialog or a slow server is in the way.
  Task<std::optional<Listing>> settle(Json lines, std::stop_token stop);
  Task<mcp::ToolResult> report(ActionOutcome outcome, std::stop_token stop);
  Task<mcp::ToolResult> report_settled(ActionOutcome outcome, std::optional<Listing> listing);

  // Lines on tabs, downloads, errors and the like. Each is told once.
  Task<std::string> news();
  // The whole page, which later changes are measured from.
  std::string snapshot(Listing listing, std::size_t budget);
  // Makes the next report show the whole page.
  void forget() { seen_.reset(); }
  // Why the last navigation failed, if it did and that has not been told yet.
  std::optional<std::string> take_navigation_failure();

  // As in Browser.
  void begin_script() { before_script_ = BeforeScript{seen_}; }
  std::string end_script(std::size_t budget);

 private:
  struct BeforeScript {
    std::optional<Listing> seen;
    std::string news_since;
  };

  std::string changes(Listing listing, std::size_t budget);
  [[nodiscard]] std::optional<BotCheck> bot_check_of(const Listing& listing) const;
  [[nodiscard]] std::string explain(const FailedRequest& failure) const;
  Task<std::string> keep_download(Download download);

  Page& page_;
  ScriptClient& script_;
  const Surroundings& surroundings_;
  std::optional<Listing> seen_;
  std::optional<BeforeScript> before_script_;
};

}  // namespace glovebox::agent

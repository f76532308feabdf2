#pragma once

#include "agent/browser/toolbox/scratch_folder.hpp"
#include "agent/browser/toolbox/script_inspector.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

class Toolbox;

// A tool's code. Its arguments have only names that its spec declares, and the page is ready. An Error that
// it throws becomes a failed result.
using BrowserTool = Task<mcp::ToolResult>(Toolbox& box, const Fields& fields, std::stop_token stop);

// Null if no file in src/agent/browser/tools has this name.
BrowserTool* find_browser_tool(std::string_view name);

// Runs the tools of src/agent/browser/tools on any Page, and holds what they share. It applies each spec's
// rules on approvals and secrets before the tool's code, and masks passwords in what comes back.
class Toolbox {
 public:
  Toolbox(Page& page, Guard& guard, Surroundings surroundings);

  // For the browser that owns it.
  void register_tools(mcp::Server& server);
  Task<int> count_controls(std::string name, ControlUse use, std::stop_token stop);
  // Hides the values of the fields that hold any of the typed texts, or a part of one.
  Task<> hide_typed(std::vector<std::string> typed);
  PageInspector& inspector() { return inspector_; }
  [[nodiscard]] std::int64_t next_ref() const { return script_.next_ref(); }
  // Leaves a gap, as the model may remember refs that were given after the last save.
  void go_on_from_ref(std::int64_t saved) { script_.skip_refs_below(saved + 2 * kMaxUnsavedRefs); }

  // For the tools.
  Page& page() { return page_; }
  Guard& guard() { return guard_; }
  ScriptClient& script() { return script_; }
  ActionRunner& actions() { return actions_; }
  Reporter& reporter() { return reporter_; }
  Workspace& workspace() { return surroundings_.files(); }
  [[nodiscard]] const std::filesystem::path& scratch_dir() const { return surroundings_.scratch_dir; }

  // Has the page script lead one action, with its approval, and reports what changed.
  Task<mcp::ToolResult> act(Json action, std::stop_token stop);
  // Waits for the navigation that has just begun, and reports where it led, after `verb`.
  Task<mcp::ToolResult> arrive(std::string verb, std::stop_token stop);
  // Refuses `what`, such as an argument's name in quotes, if the user's extension is too old to know it.
  void require_current_extension(std::string_view what) const;
  // Copies the arguments `target` and `within` into `request`. False if there is no target.
  bool copy_target(const Fields& fields, Json& request) const;
  // The frame of the argument `target`, which is copied into `request`. With none, the main frame.
  Task<FrameId> frame_for(const Fields& fields, Json& request, std::stop_token stop);
  // A folder that outlives the call, as a page reads an uploaded file only when it sends it.
  std::filesystem::path new_upload_folder();
  // Waits for a yes if the session confirms actions from this level on.
  Task<> approve(Confirm level, std::string what);
  // Blanks what shows a secret, until each frame's next call. Returns a line that says so, if any does.
  Task<std::string> cover_secrets(bool for_print, std::stop_token stop);

 private:
  Task<mcp::ToolResult> run(const ToolSpec& spec, BrowserTool* tool, Json arguments, std::stop_token stop);

  Page& page_;
  Guard& guard_;
  Surroundings surroundings_;
  ScriptClient script_;
  ActionRunner actions_;
  Reporter reporter_;
  ScriptInspector inspector_{page_, script_, reporter_, guard_};
  std::deque<ScratchFolder> uploads_;
  Json chooser_opener_;  // the target of the last action, if that opened a file chooser
};

}  // namespace glovebox::agent

#pragma once

#include "agent/browser/tools/page_surveyor.hpp"
#include "glovebox/agent/browser/browser.hpp"

namespace glovebox::agent {

// The browser_* tools, over any Page.
class Toolbox {
 public:
  Toolbox(Page& page, Guard& guard, Surroundings surroundings);

  void register_tools(mcp::Server& server);
  Task<int> count_controls(std::string name, ControlUse use, std::stop_token stop);
  // As Screen::end_input says.
  Task<> hide_typed(std::vector<std::string> typed);
  Surveyor& surveyor() { return surveyor_; }

  [[nodiscard]] std::int64_t next_ref() const { return script_.next_ref(); }
  // Leaves a gap, as the model may remember refs that were given after the last save.
  void go_on_from_ref(std::int64_t saved) { script_.skip_refs_below(saved + 2 * kMaxUnsavedRefs); }

 private:
  using Result = Task<mcp::ToolResult>;
  using Tool = Result (Toolbox::*)(const Fields& fields, std::stop_token stop);

  Result run(Tool tool, bool acts, std::vector<std::string> known, Json arguments, std::stop_token stop);

  // navigation_tools.cpp
  Result navigate(const Fields& fields, std::stop_token stop);
  Result tabs(const Fields& fields, std::stop_token stop);
  Result dialog(const Fields& fields, std::stop_token stop);
  Result wait(const Fields& fields, std::stop_token stop);
  Result arrive(std::string verb, std::stop_token stop);
  Task<std::string> list_tabs();

  // reading_tools.cpp
  Result snapshot(const Fields& fields, std::stop_token stop);
  Result read(const Fields& fields, std::stop_token stop);
  Result screenshot(const Fields& fields, std::stop_token stop);
  Result evaluate(const Fields& fields, std::stop_token stop);
  Task<FrameId> frame_for(const Fields& fields, Json& request, std::stop_token stop);

  // input_tools.cpp
  Result click(const Fields& fields, std::stop_token stop);
  Result fill(const Fields& fields, std::stop_token stop);
  Result press(const Fields& fields, std::stop_token stop);
  Result hover(const Fields& fields, std::stop_token stop);
  Result drag(const Fields& fields, std::stop_token stop);
  Result scroll(const Fields& fields, std::stop_token stop);
  Result act(Json action, std::stop_token stop);

  // guarding.cpp
  // Waits for a yes if the session confirms actions from this level on.
  Task<> approve(Confirm level, std::string what);
  Task<> approve_dialog(Dialog dialog, bool accept, std::string text);
  Task<std::string> cover_secrets(bool for_print, std::stop_token stop);

  // file_tools.cpp
  Result upload(const Fields& fields, std::stop_token stop);
  Result pdf(const Fields& fields, std::stop_token stop);
  Task<std::string> pdf_text(std::string path, std::size_t limit, std::stop_token stop);
  std::filesystem::path scratch_folder();

  Page& page_;
  Guard& guard_;
  Surroundings surroundings_;
  ScriptClient script_;
  Actor actor_;
  Reporter reporter_;
  PageSurveyor surveyor_{page_, script_, reporter_, guard_};
  std::deque<std::filesystem::path> uploads_;  // folders that pages may still read from
};

}  // namespace glovebox::agent

#include "agent/browser/tools/toolbox.hpp"

#include "glovebox/protocol/tool_definitions.hpp"

namespace glovebox::agent {

Toolbox::Toolbox(Page& page, Guard& guard, Surroundings surroundings)
    : page_(page),
      guard_(guard),
      surroundings_(std::move(surroundings)),
      script_(page, guard),
      actor_(page, script_, guard),
      reporter_(page, script_, surroundings_) {}

void Toolbox::register_tools(mcp::Server& server) {
  const auto add = [&](const std::string& name, Tool tool) {
    mcp::Tool defined = defined_tool(name);
    defined.run = [this, tool, acts = !defined.read_only, known = argument_names(defined)](
                      Json arguments, std::stop_token stop) {
      return run(tool, acts, known, std::move(arguments), std::move(stop));
    };
    server.add(std::move(defined));
  };
  add("browser_navigate", &Toolbox::navigate);
  add("browser_snapshot", &Toolbox::snapshot);
  add("browser_read", &Toolbox::read);
  add("browser_click", &Toolbox::click);
  add("browser_fill", &Toolbox::fill);
  add("browser_press", &Toolbox::press);
  add("browser_hover", &Toolbox::hover);
  add("browser_drag", &Toolbox::drag);
  add("browser_scroll", &Toolbox::scroll);
  add("browser_wait", &Toolbox::wait);
  add("browser_dialog", &Toolbox::dialog);
  add("browser_tabs", &Toolbox::tabs);
  add("browser_upload", &Toolbox::upload);
  add("browser_screenshot", &Toolbox::screenshot);
  add("browser_pdf", &Toolbox::pdf);
  add("browser_evaluate", &Toolbox::evaluate);
}

Toolbox::Result Toolbox::run(Tool tool, bool acts, std::vector<std::string> known, Json arguments,
                             std::stop_token stop) {
  const Fields fields(arguments, std::vector<std::string_view>(known.begin(), known.end()));
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "The call was stopped. Nothing was done.");
  co_await page_.ready(stop);
  bool outcome_known = true;
  Error failure = stopped_error();
  if (acts) page_.begin_action();
  const OnExit end([&] { page_.end_action(outcome_known || !acts); });
  try {
    mcp::ToolResult result = co_await (this->*tool)(fields, stop);
    Json& text = result.content.at(0).at("text");
    text = script_.passwords().apply(text);
    co_return result;
  } catch (const Error& problem) {
    const ErrorCode code = problem.code();
    outcome_known =
        code != ErrorCode::kCancelled && code != ErrorCode::kPageHung && code != ErrorCode::kPageCrashed;
    failure = Error(code, script_.passwords().apply(problem.message()));
  }
  // The sandbox ends with its browser, a moment after the pipe. The model must not be asked meanwhile.
  if (failure.code() == ErrorCode::kBrowserLost) co_await sleep_for(std::chrono::seconds(5), stop);
  throw Error(failure);
}

Task<int> Toolbox::count_controls(std::string name, ControlUse use, std::stop_token stop) {
  std::string wanted = "click";
  if (use == ControlUse::kFill) wanted = "fill";
  if (use == ControlUse::kCheck) wanted = "check";
  try {
    co_await page_.ready(stop);
    co_await reporter_.require_page(stop);
    const auto matches = co_await script_.search(std::move(name), wanted, true, stop);
    co_return static_cast<int>(matches.size());
  } catch (const Error& problem) {
    // A page that cannot be read offers no controls.
    if (problem.code() == ErrorCode::kBrowserLost || problem.code() == ErrorCode::kRefused) throw;
  }
  co_return 0;
}

}  // namespace glovebox::agent

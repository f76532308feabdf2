#include "agent/browser/toolbox/toolbox.hpp"

#include <fmt/format.h>

#include "embedded/kBrowserTools.hpp"

namespace glovebox::agent {
namespace {

// The gateway withholds such a tool from a session with secrets. This also covers what a person has typed.
void refuse_near_secrets(const ToolSpec& spec, const Guard& guard) {
  if (spec.works_with_secrets || guard.secrets_version() == 0) return;
  throw Error(ErrorCode::kRefused,
              fmt::format("{} is off in this browser, as {} could read what a person typed.", spec.name,
                          spec.runs_page_script ? "a script" : "it"));
}

}  // namespace

BrowserTool* find_browser_tool(std::string_view name) {
  for (const auto& [file, run] : embedded::kBrowserTools) {
    if (file == name) return run;
  }
  return nullptr;
}

Toolbox::Toolbox(Page& page, Guard& guard, Surroundings surroundings)
    : page_(page),
      guard_(guard),
      surroundings_(std::move(surroundings)),
      script_(page, guard),
      actions_(page, script_, guard),
      reporter_(page, script_, surroundings_) {}

void Toolbox::register_tools(mcp::Server& server) {
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kBrowser)) {
    BrowserTool* code = find_browser_tool(spec->name);
    if (code == nullptr) throw Error(ErrorCode::kInternal, spec->name + " has no source file of that name.");
    mcp::Tool tool = spec->definition();
    tool.run = [this, spec, code](Json arguments, std::stop_token stop) {
      return run(*spec, code, std::move(arguments), std::move(stop));
    };
    server.add(std::move(tool));
  }
}

Task<mcp::ToolResult> Toolbox::run(const ToolSpec& spec, BrowserTool* tool, Json arguments,
                                   std::stop_token stop) {
  const Fields fields(arguments, spec.argument_names());
  const bool acts = !spec.read_only;
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "The call was stopped. Nothing was done.");
  co_await page_.ready(stop);
  Error failure = stopped_error();
  if (acts) page_.begin_action();
  const OnExit end([this] { page_.end_action(); });
  try {
    refuse_near_secrets(spec, guard_);
    if (spec.needs_approval(guard_.confirm()))
      co_await approve(guard_.confirm(), spec.approval_summary(arguments));
    mcp::ToolResult result = co_await tool(*this, fields, stop);
    Json& text = result.content.at(0).at("text");
    text = script_.passwords().apply(text);
    co_return result;
  } catch (const Error& problem) {
    failure = Error(problem.code(), script_.passwords().apply(problem.message()));
  }
  // The sandbox exits a moment after it loses its browser. Waiting for that keeps this failure from the
  // model.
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
    Json request = {{"target", name}, {"use", wanted}, {"controlsOnly", true}};
    const auto matches = co_await script_.search(std::move(request), stop);
    co_return static_cast<int>(matches.size());
  } catch (const Error& problem) {
    // A page that cannot be read offers no controls.
    if (problem.code() == ErrorCode::kBrowserLost || problem.code() == ErrorCode::kRefused) throw;
  }
  co_return 0;
}

}  // namespace glovebox::agent

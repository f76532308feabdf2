#include "glovebox/agent/engine/direct_engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

// A sentence, unless exactly one control has the step's name.
Task<std::string> find_mismatch(Browser& browser, const DirectStep& step, std::stop_token stop) {
  if (step.control.empty()) co_return "";
  try {
    const int matches = co_await browser.count_controls(step.control, step.use, stop);
    if (matches == 1) co_return "";
    co_return fmt::format("The name {} matches {} controls on the page, not one.", quote(step.control),
                          matches);
  } catch (const Error& problem) {
    co_return fmt::format("The page could not be searched for {}: {}", quote(step.control), problem.what());
  }
}

std::string next_sentence(const std::string& summary, const std::string& result) {
  return (summary.empty() ? "" : " ") + result.substr(0, result.find('\n'));
}

}  // namespace

std::optional<std::size_t> steps_that_hold(const std::vector<DirectStep>& steps,
                                           const std::vector<DoneStep>& done, bool keeps_pages) {
  if (done.size() > steps.size() || std::ranges::any_of(done, &DoneStep::is_unknown)) return std::nullopt;
  if (keeps_pages || std::ranges::any_of(done, &DoneStep::failed)) return done.size();
  std::size_t kept = done.size();
  while (kept > 0 && tool_has(steps[kept - 1].tool, &ToolSpec::repeats_after_restart)) --kept;
  const bool page_is_as_opened = kept == 0 || steps[kept - 1].arguments.contains("url");
  if (page_is_as_opened || kept == steps.size()) return kept;
  return std::nullopt;
}

Task<DirectRun> run_direct(TurnContext& turn, Browser& browser, std::vector<DirectStep> steps) {
  DirectRun run;
  std::string summary;
  const auto fail = [&](const std::string& message) {
    run.outcome = Outcome::failed(Error(ErrorCode::kStepFailed, message));
    run.outcome->text = summary;
    return run;
  };
  const std::vector<DoneStep> done = turn.history().progress().steps;
  for (const DoneStep& step : done) {
    if (step.failed) co_return fail(step.text);
    summary += next_sentence(summary, step.text);
  }
  for (std::size_t at = done.size(); at < steps.size(); ++at) {
    co_await turn.person().wait_until_away(turn.stop());
    run.why_model = co_await find_mismatch(browser, steps[at], turn.stop());
    if (!run.why_model.empty()) co_return run;

    const auto result = co_await turn.act(new_id("call"), steps[at].tool, steps[at].arguments);
    if (!result) co_return fail("The step was not allowed to run.");
    if (result->is_error) co_return fail(result->text());
    const std::string sentence = next_sentence(summary, result->text());
    summary += sentence;
    turn.write(sentence);
    turn.end_text();
  }
  run.outcome = Outcome::completed(summary);
  co_return run;
}

}  // namespace glovebox::agent

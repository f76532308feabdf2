#include "glovebox/agent/engine/direct_engine.hpp"

#include <fmt/format.h>

#include "glovebox/agent/engine/direct_intent.hpp"
#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"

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

}  // namespace

Task<DirectRun> run_direct(TurnContext& turn, Browser& browser) {
  DirectRun run;
  const auto steps = parse_direct_intent(turn.spec().intent);
  if (!steps) co_return run;

  std::string summary;
  for (const DirectStep& step : *steps) {
    run.why_model = co_await find_mismatch(browser, step, turn.stop());
    if (!run.why_model.empty()) co_return run;

    const auto result = co_await turn.act(new_id("call"), step.tool, step.arguments);
    if (!result || result->is_error) {
      run.outcome =
          Outcome::failed(Error("step_failed", result ? result->text() : "The step was not allowed to run."));
      run.outcome->text = summary;
      co_return run;
    }
    const std::string text = result->text();
    const std::string sentence = (summary.empty() ? "" : " ") + text.substr(0, text.find('\n'));
    summary += sentence;
    turn.write(sentence);
    turn.end_text();
  }
  run.outcome = Outcome::completed(summary);
  co_return run;
}

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>

#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/direct_intent.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

// What came of running steps with no model.
struct DirectRun {
  std::optional<Outcome> outcome;  // nothing if the model must take over
  std::string why_model;           // a sentence, when the steps could not go on
};

// For a turn that resumes: how many of the done steps still hold, so that it can go on after them. Fields
// that were filled since the page opened are lost, so those steps run again. Nothing if only a model can
// restore the page.
std::optional<std::size_t> steps_that_hold(const std::vector<DirectStep>& steps,
                                           const std::vector<DoneStep>& done, bool keeps_pages);

// Runs those steps of a literal intent that the turn has not done, with no model, as far as their names
// match.
Task<DirectRun> run_direct(TurnContext& turn, Browser& browser, std::vector<DirectStep> steps);

}  // namespace glovebox::agent

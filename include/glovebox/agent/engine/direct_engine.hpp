#pragma once

#include <optional>
#include <string>

#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

struct DirectRun {
  std::optional<Outcome> outcome;  // nothing if the model must take over
  std::string why_model;           // a sentence, when a name did not match
};

// Runs a literal intent with no model, as far as its names match.
Task<DirectRun> run_direct(TurnContext& turn, Browser& browser);

}  // namespace glovebox::agent

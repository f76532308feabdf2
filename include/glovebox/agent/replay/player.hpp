#pragma once

#include "glovebox/agent/engine/turn_context.hpp"
#include "glovebox/agent/replay/fingerprint.hpp"

namespace glovebox::agent {

// How far a recording was followed.
struct Playback {
  int steps = 0;
  std::string summary;     // of their results
  std::string difference;  // a sentence, unless all were done and the page ended as it did before
};

// Takes one step through the gate. Nothing comes back if it was not allowed to run.
using StepRunner = std::function<Task<std::optional<mcp::ToolResult>>(std::string tool, Json input)>;

// Runs a recording's steps, each after a check against the page, up to the first difference.
Task<Playback> play(const Script& script, IntentParameters parameters, StepRunner run_step, TurnContext& turn,
                    PageInspector& inspector);

}  // namespace glovebox::agent

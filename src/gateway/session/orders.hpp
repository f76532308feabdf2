#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/session/machine_context.hpp"
#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {

// The operator's instructions, and then the session's.
std::string instructions_for(const SessionSettings& settings, const Config& config);

// The request's model and those of its fallbacks that the key allows, in the order in which to try them.
// One whose provider has no key is left out, and if that is the first, all are.
std::vector<ModelName> models_for(const TurnRequest& request, const MachineContext& context);

// All that an agent needs to run the request.
door::to_agent::Rules rules_for(const TurnRequest& request, const Config& config);
door::to_agent::Turn turn_order(const TurnRequest& request, bool resumes, const MachineContext& context);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/agent/engine/conversation.hpp"

namespace glovebox::agent {

// The agent loop on the Messages API. It ends when the conversation has an outcome.
Task<> run_native_engine(Conversation& conversation);

}  // namespace glovebox::agent

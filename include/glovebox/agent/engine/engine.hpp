#pragma once

#include <filesystem>

#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/protocol/engines.hpp"

namespace glovebox::agent {

// An engine's code. It opens the conversation, and runs its loop until there is an outcome or the turn is
// stopped. `program` is the path of the engine's own program, if its row names one.
using Engine = Task<>(Conversation& conversation, std::filesystem::path program);

// Null if no source file has this name.
Engine* find_engine(std::string_view name);

// Throws engine_unavailable if there is no such engine, or its program is missing or does not run.
Task<> run_engine(std::string_view name, Conversation& conversation);

}  // namespace glovebox::agent

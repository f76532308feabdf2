#pragma once

#include <filesystem>

#include "glovebox/agent/engine/conversation.hpp"

namespace glovebox::agent {

// The Claude Code CLI runs the loop. It ends when the conversation has an outcome.
// Throws engine_unavailable if `program` is empty or does not run.
Task<> run_claude_code_engine(Conversation& conversation, std::filesystem::path program);

}  // namespace glovebox::agent

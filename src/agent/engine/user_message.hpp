#pragma once

#include <string>

#include "glovebox/agent/engine/history.hpp"
#include "glovebox/common/turn.hpp"

namespace glovebox::agent {

// The content that opens a turn. All that varies by turn is here, so that the system prompt never does.
Json opening_content(const TurnSpec& spec, const History& history, const std::string& browser_note,
                     const std::string& snapshot);

}  // namespace glovebox::agent

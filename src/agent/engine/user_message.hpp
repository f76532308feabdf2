#pragma once

#include <string>

#include "glovebox/agent/engine/history.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::agent {

// A user message of one text block.
journal::Message user_text(std::string_view text);

// The content that opens a turn. All that varies by turn is here, so that the system prompt never does.
Json opening_content(const TurnSpec& spec, const History& history, const std::string& browser_note,
                     const std::string& snapshot, bool is_resumed);

// The content with which a turn that the model has begun goes on in a new sandbox.
Json resuming_content(const TurnSpec& spec, const History& history, const std::string& browser_note,
                      const std::string& snapshot);

// The one message that stands for a whole history, in about `max_bytes` beside the request itself. It keeps
// the results that the model has yet to see.
Json compacted_content(const TurnSpec& spec, const History& history, const std::string& browser_note,
                       const std::string& snapshot, std::size_t max_bytes);

}  // namespace glovebox::agent

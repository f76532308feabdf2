#pragma once

#include <string>

#include "glovebox/agent/engine/history.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::agent {

// What the model is told beside the request, as it is now.
struct Situation {
  std::string browser_note;
  std::string snapshot;
  std::string files;
  std::string today;
};

void add_text(Json& content, std::string_view text);
// In tags that the data cannot close, so that nothing in it can pass for the user's words. Blank data adds
// nothing.
void add_data(Json& content, std::string_view tag, std::string data);

// A user message of one text block.
journal::Message user_text(std::string_view text);

// The content that opens a turn. All that varies by turn is here, so that the system prompt never does.
Json opening_content(const TurnSpec& spec, const History& history, const Situation& now, bool is_resumed);

// The content with which a turn that the model has begun goes on in a new sandbox.
Json resuming_content(const TurnSpec& spec, const History& history, const Situation& now);

// The one message that stands for a whole history, in about `max_bytes` beside the request itself. It keeps
// the results that the model has yet to see, and its notes whole. With no `summary`, the digest has its room.
Json compacted_content(const TurnSpec& spec, const History& history, const Situation& now,
                       const std::string& summary, std::size_t max_bytes);

}  // namespace glovebox::agent

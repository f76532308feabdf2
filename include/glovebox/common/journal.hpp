#pragma once

#include <string>

#include "glovebox/common/json.hpp"
#include "glovebox/common/mcp.hpp"
#include "glovebox/common/turn.hpp"

// A session's journal is the list of entries from which an agent rebuilds the model's history.
// Entries are stored, so a kind that was released must stay readable.
namespace glovebox::journal {

inline constexpr std::string_view kPrompt = "prompt";
inline constexpr std::string_view kIntent = "intent";
inline constexpr std::string_view kMessage = "message";
inline constexpr std::string_view kCall = "call";
inline constexpr std::string_view kResult = "result";
inline constexpr std::string_view kCompact = "compact";
inline constexpr std::string_view kEnd = "end";

// The model, system prompt or tools are now those with this fingerprint.
Json prompt(const std::string& fingerprint);
// A turn has begun.
Json intent(const TurnSpec& spec);
// A message exactly as the model saw or sent it.
Json message(const std::string& role, Json content);
// A call passed the gate, and may have run.
Json call(const std::string& call_id, const std::string& name, const Json& input);
Json result(const std::string& call_id, const mcp::ToolResult& result);
// One user message with this content takes the place of all before it. `context_tokens` is set if the
// provider has shown that the model takes no more.
Json compact(Json content, std::int64_t context_tokens);
// A turn ended without completing.
Json end(const Outcome& outcome);

}  // namespace glovebox::journal

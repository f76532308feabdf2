#pragma once

#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/turn.hpp"

// A session's journal is the list of entries from which an agent rebuilds the model's history.
// Entries are stored, so a kind that was released must stay readable.
namespace glovebox::journal {

inline constexpr std::string_view kPrompt = "prompt";
inline constexpr std::string_view kIntent = "intent";
inline constexpr std::string_view kResume = "resume";
inline constexpr std::string_view kMessage = "message";
inline constexpr std::string_view kCall = "call";
inline constexpr std::string_view kResult = "result";
inline constexpr std::string_view kCompact = "compact";
inline constexpr std::string_view kEnd = "end";

inline constexpr std::string_view kCutOffRunning = "running";
inline constexpr std::string_view kCutOffUnapproved = "unapproved";

// The model, system prompt or tools are now those with this fingerprint.
Json prompt(const std::string& fingerprint);
// A turn has begun.
Json intent(const TurnSpec& spec);
// The turn goes on in a new sandbox. Of its steps without a model, only so many still hold.
Json resume(std::size_t steps_kept);
// A message exactly as the model saw or sent it.
Json message(const std::string& role, Json content);
// The model's message, and why it ended.
Json reply(Json content, const std::string& stop_reason);
// A call passed the gate, and may have run.
Json call(const std::string& call_id, const std::string& name, const Json& input);
// `cut_off` is set where the gateway answers in place of a sandbox that has gone.
Json result(const std::string& call_id, const mcp::ToolResult& result, std::string_view cut_off = {});
// One user message with this content takes the place of all before it. `context_tokens` is set if the
// provider has shown that the model takes no more.
Json compact(Json content, std::int64_t context_tokens);
// A turn ended without completing.
Json end(const Outcome& outcome);

}  // namespace glovebox::journal

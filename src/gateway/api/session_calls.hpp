#pragma once

#include "call.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/protocol/event.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// Steps that several groups of routes take with a session or a turn.

// The caller's session that the path names. Throws not_found.
Task<SessionRecord> find_session(Call& call, Sessions& sessions);

// Gives a plain intent's webhook the caller's own secret, if it names none. True if it has.
bool use_callers_secret(TurnRequest& request, const Sealer& sealer);

// Queues a turn, and counts the call as a stream.
Task<TurnRecord> submit_turn(Call& call, Sessions& sessions, std::optional<std::string> session_id,
                             TurnRequest request);

// From the data of a stored "done".
event::Done parse_done(std::string_view data);
// The answer for a turn that has no "done" yet.
Json still_running(const std::string& session_id, const std::string& turn_id);

// What a turn of one tool call gave. If it ended before the call ran, the reason is a failed result, or is
// thrown where it is a refusal of the request.
Task<mcp::ToolResult> result_of_tool_turn(SessionStore& store, SessionKey session, std::string turn_id,
                                          event::Done done);
// For a tool call that a stopping gateway has stored. A 503 would make clients send the action again.
mcp::ToolResult left_to_next_gateway(const std::string& session_id, const std::string& turn_id);

}  // namespace glovebox::gateway

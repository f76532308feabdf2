#include "session_calls.hpp"

#include <fmt/format.h>

namespace glovebox::gateway {

Task<SessionRecord> find_session(Call& call, Sessions& sessions) {
  SessionRecord session = co_await sessions.find(call.caller.id(), call.path_values.at(0));
  call.session_id = session.session_id;
  co_return session;
}

bool use_callers_secret(TurnRequest& request, const Sealer& sealer) {
  if (!request.webhook || !request.webhook->secret.empty()) return false;
  request.webhook->secret = webhook_secret_of(request.caller.id(), sealer);
  return true;
}

Task<TurnRecord> submit_turn(Call& call, Sessions& sessions, std::optional<std::string> session_id,
                             TurnRequest request) {
  call.count_as_stream();
  request.trace_id = call.trace.trace_id;
  TurnRecord turn = co_await sessions.submit(std::move(session_id), std::move(request));
  call.session_id = turn.session_id;
  call.turn_id = turn.turn_id;
  call.exchange.extra_headers().add("X-Session-Id", turn.session_id);
  call.exchange.extra_headers().add("X-Turn-Id", turn.turn_id);
  co_return turn;
}

event::Done parse_done(std::string_view data) {
  return std::get<event::Done>(parse_event(event::Done::kName, data).value_or(event::Done()));
}

Json still_running(const std::string& session_id, const std::string& turn_id) {
  return {{"session_id", session_id}, {"turn_id", turn_id}, {"status", "running"}};
}

Task<mcp::ToolResult> result_of_tool_turn(SessionStore& store, SessionKey session, std::string turn_id,
                                          event::Done done) {
  const Json result = co_await store.last_tool_result(session, std::move(turn_id));
  if (!result.is_null()) co_return mcp::ToolResult::from_json(result);
  const event::Failure failure = done.error.value_or(event::Failure());
  if (failure.code == ErrorCode::kKeyRevoked) throw Error(ErrorCode::kUnauthenticated, failure.message);
  if (failure.code == ErrorCode::kNotFound || failure.code == ErrorCode::kNoCapacity)
    throw Error(failure.code, failure.message);
  co_return mcp::ToolResult::failure(failure.message);
}

mcp::ToolResult left_to_next_gateway(const std::string& session_id, const std::string& turn_id) {
  return mcp::ToolResult::failure(fmt::format(
      "The gateway is stopping, and has kept this call for when it is back. Do not send it again: its "
      "outcome will be at /api/sessions/{}/turns/{}.",
      session_id, turn_id));
}

}  // namespace glovebox::gateway

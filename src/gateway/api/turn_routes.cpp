#include <fmt/format.h>

#include "call.hpp"
#include "event_stream.hpp"
#include "glovebox/base/text.hpp"
#include "requests.hpp"

namespace glovebox::gateway {
namespace {

Json still_running(const TurnRecord& turn) {
  return {{"session_id", turn.session_id}, {"turn_id", turn.turn_id}, {"status", "running"}};
}

Task<IntentRequest> read_intent(Call& call) {
  Json body = co_await call.read_json();
  IntentRequest request = parse_intent(body, call.caller, call.services.config);
  body.erase("wait_s");  // it shapes the answer, not the turn
  request.turn.idempotency = parse_idempotency(call.exchange.request().headers, body, call.services.sealer);
  co_return request;
}

Task<TurnRecord> find_turn(Call& call, SessionKey session, std::string turn_id) {
  auto turn = co_await call.services.store.find_turn(session, turn_id);
  if (!turn)
    throw Error(ErrorCode::kNotFound, "The session has no turn " + quote(turn_id) + ". Check the turn_id.");
  call.turn_id = turn->turn_id;
  co_return std::move(*turn);
}

// Every turn ends, so no deadline is needed. Null if the gateway stops first.
Task<Json> await_done(Call& call, const TurnRecord& turn) {
  const auto done = co_await call.services.sessions.wait_for_done(turn, kNever, std::stop_token());
  co_return Json::parse(done.value_or("null"));
}

}  // namespace

Task<TurnRecord> submit_turn(Call& call, std::optional<std::string> session_id, TurnRequest request) {
  call.count_as_stream();
  request.trace_id = call.trace.trace_id;
  TurnRecord turn = co_await call.services.sessions.submit(std::move(session_id), std::move(request));
  call.session_id = turn.session_id;
  call.turn_id = turn.turn_id;
  call.exchange.extra_headers().add("X-Session-Id", turn.session_id);
  call.exchange.extra_headers().add("X-Turn-Id", turn.turn_id);
  co_return turn;
}

Task<mcp::ToolResult> result_of_tool_turn(Call& call, SessionKey session, Json done) {
  const Json result = co_await call.services.store.last_tool_result(session, string_member(done, "turn_id"));
  if (!result.is_null()) co_return mcp::ToolResult::from_json(result);
  const ErrorCode code = error_code_named(string_member(member(done, "error"), "code"));
  const std::string message = string_member(member(done, "error"), "message");
  if (code == ErrorCode::kKeyRevoked) throw Error(ErrorCode::kUnauthenticated, message);
  if (code == ErrorCode::kNotFound || code == ErrorCode::kNoCapacity) throw Error(code, message);
  co_return mcp::ToolResult::failure(message);
}

// Not a 503, which clients answer by sending the action again.
mcp::ToolResult left_to_next_gateway(const std::string& session_id, const std::string& turn_id) {
  return mcp::ToolResult::failure(fmt::format(
      "The gateway is stopping, and has kept this call for when it is back. Do not send it again: its "
      "outcome will be at /api/sessions/{}/turns/{}.",
      session_id, turn_id));
}

Task<> run_intent(Call& call) {
  IntentRequest request = co_await read_intent(call);
  const Deadline deadline = request.wait_s ? after(seconds(*request.wait_s)) : kNever;
  const TurnRecord turn = co_await submit_turn(call, request.session_id, std::move(request.turn));
  const auto done = co_await call.services.sessions.wait_for_done(turn, deadline, std::stop_token());
  if (!done) {
    call.set_location("/api/sessions/" + turn.session_id + "/turns/" + turn.turn_id);
    co_await call.reply(202, still_running(turn));
    co_return;
  }
  const int status = member(Json::parse(*done), "status") == "completed" ? 200 : 422;
  co_await call.reply_text(status, *done);
}

Task<> stream_intent(Call& call) {
  const std::int64_t seen = resume_point(call);
  IntentRequest request = co_await read_intent(call);
  const std::string new_turn_id = request.turn.turn_id;
  const TurnRecord turn = co_await submit_turn(call, request.session_id, std::move(request.turn));
  // Only a turn that was joined can have been seen before.
  const StreamRange range{
      .session = turn.session,
      .after_id = turn.turn_id == new_turn_id ? turn.events_after : std::max(turn.events_after, seen),
      .turn_id = turn.turn_id,
      .follow = !turn.done};
  co_await stream_events(call, range);
}

Task<> run_tool(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const Json arguments = co_await call.read_json();
  TurnRequest request = parse_tool_call(call.path_values.at(1), arguments, call.caller, call.services.config);
  request.idempotency = parse_idempotency(
      call.exchange.request().headers, Json::array({session.session_id, request.spec}), call.services.sealer);
  const TurnRecord turn = co_await submit_turn(call, session.session_id, std::move(request));

  const Json done = co_await await_done(call, turn);
  mcp::ToolResult result = left_to_next_gateway(turn.session_id, turn.turn_id);
  if (!done.is_null()) result = co_await result_of_tool_turn(call, session.key, done);
  co_await call.reply(200, result.to_json());
}

Task<> get_turn(Call& call) {
  const Deadline deadline = after(seconds(call.seconds_parameter("wait_s").value_or(0)));
  const SessionRecord session = co_await call.find_session();
  const TurnRecord turn = co_await find_turn(call, session.key, call.path_values.at(1));
  if (!turn.done && deadline > Clock::now()) call.count_as_stream();
  const auto done = co_await call.services.sessions.wait_for_done(turn, deadline, std::stop_token());
  co_await call.reply_text(200, done.value_or(to_text(still_running(turn))));
}

Task<> cancel_turn(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const Json body = co_await call.read_json();
  const auto named = Fields(body, {"turn_id"}).string("turn_id");
  if (named) co_await find_turn(call, session.key, *named);

  Json answer = {{"session_id", session.session_id}, {"turn_id", nullptr}, {"cancelled", false}};
  const auto turn = co_await call.services.sessions.cancel(session, named.value_or(""));
  if (turn) {
    const Json done = co_await await_done(call, *turn);
    answer["turn_id"] = turn->turn_id;
    answer["cancelled"] = member(done, "status") == "cancelled";
  }
  co_await call.reply(200, std::move(answer));
}

}  // namespace glovebox::gateway

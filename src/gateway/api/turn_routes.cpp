#include "event_stream.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

Task<IntentRequest> read_intent(Call& call, const Config& config, const Sealer& sealer) {
  Json body = co_await call.read_json();
  IntentRequest request = parse_intent(body, call.caller, config);
  body.erase("wait_s");  // a repeat may wait for another time, and is still the same request
  request.turn.idempotency = parse_idempotency(call.exchange.request().headers, body, sealer);
  co_return request;
}

Task<TurnRecord> find_turn(Call& call, SessionStore& store, SessionKey session, std::string turn_id) {
  auto turn = co_await store.find_turn(session, turn_id);
  if (!turn)
    throw Error(ErrorCode::kNotFound, "The session has no turn " + quote(turn_id) + ". Check the turn_id.");
  call.turn_id = turn->turn_id;
  co_return std::move(*turn);
}

// Every turn ends, so no deadline is needed. Nothing if the gateway stops first.
Task<std::optional<event::Done>> await_done(Sessions& sessions, const TurnRecord& turn) {
  const auto data = co_await sessions.wait_for_done(turn, kNever, std::stop_token());
  if (!data) co_return std::nullopt;
  co_return parse_done(*data);
}

Task<> run_intent(Call& call, const Config& config, const Sealer& sealer, Sessions& sessions) {
  IntentRequest request = co_await read_intent(call, config, sealer);
  const Deadline deadline = request.wait_s ? after(seconds(*request.wait_s)) : kNever;
  Json webhook;
  if (use_callers_secret(request.turn, sealer))
    webhook = {{"secret", webhook_secret_of(call.caller.id(), sealer)}};
  const TurnRecord turn = co_await submit_turn(call, sessions, request.session_id, std::move(request.turn));
  const auto done = co_await sessions.wait_for_done(turn, deadline, std::stop_token());
  int status = 202;
  if (done) status = parse_done(*done).status == TurnStatus::kCompleted ? 200 : 422;
  if (!done)
    call.set_location(config.server.link_to("/api/sessions/" + turn.session_id + "/turns/" + turn.turn_id));
  std::string answer = done ? *done : to_text(still_running(turn.session_id, turn.turn_id));
  if (!webhook.is_null()) answer.insert(1, R"("webhook":)" + to_text(webhook) + ",");
  co_await call.reply_text(status, std::move(answer));
}

Task<> stream_intent(Call& call, const Config& config, const Sealer& sealer, Sessions& sessions,
                     const TakeoverLinks& links) {
  const std::int64_t seen = resume_point(call);
  IntentRequest request = co_await read_intent(call, config, sealer);
  const std::string new_turn_id = request.turn.turn_id;
  use_callers_secret(request.turn, sealer);
  const TurnRecord turn = co_await submit_turn(call, sessions, request.session_id, std::move(request.turn));
  // Last-Event-ID counts only when an Idempotency-Key joined an earlier turn: nobody has seen a new one.
  const StreamRange range{
      .session = turn.session,
      .after_id = turn.turn_id == new_turn_id ? turn.events_after : std::max(turn.events_after, seen),
      .turn_id = turn.turn_id,
      .follow = !turn.done};
  co_await stream_events(call, sessions, links, range);
}

Task<> run_tool(Call& call, const Config& config, const Sealer& sealer, Sessions& sessions,
                SessionStore& store) {
  const SessionRecord session = co_await find_session(call, sessions);
  const Json arguments = co_await call.read_json();
  TurnRequest request = parse_tool_call(call.path_values.at(1), arguments, call.caller, config);
  request.idempotency = parse_idempotency(call.exchange.request().headers,
                                          Json::array({session.session_id, request.spec}), sealer);
  const TurnRecord turn = co_await submit_turn(call, sessions, session.session_id, std::move(request));

  const auto done = co_await await_done(sessions, turn);
  mcp::ToolResult result = left_to_next_gateway(turn.session_id, turn.turn_id);
  if (done) result = co_await result_of_tool_turn(store, session.key, turn.turn_id, *done);
  co_await call.reply(200, result.to_json());
}

Task<> get_turn(Call& call, Sessions& sessions, SessionStore& store) {
  const Deadline deadline = after(seconds(call.seconds_parameter("wait_s").value_or(0)));
  const SessionRecord session = co_await find_session(call, sessions);
  const TurnRecord turn = co_await find_turn(call, store, session.key, call.path_values.at(1));
  if (!turn.done && deadline > Clock::now()) call.count_as_stream();
  const auto done = co_await sessions.wait_for_done(turn, deadline, std::stop_token());
  co_await call.reply_text(200, done.value_or(to_text(still_running(turn.session_id, turn.turn_id))));
}

Task<> cancel_turn(Call& call, Sessions& sessions, SessionStore& store) {
  const SessionRecord session = co_await find_session(call, sessions);
  const Json body = co_await call.read_json();
  const auto named = Fields(body, {"turn_id"}).string("turn_id");
  if (named) co_await find_turn(call, store, session.key, *named);

  Json answer = {{"session_id", session.session_id}, {"turn_id", nullptr}, {"cancelled", false}};
  const auto turn = co_await sessions.cancel(session, named.value_or(""));
  if (turn) {
    const auto done = co_await await_done(sessions, *turn);
    answer["turn_id"] = turn->turn_id;
    answer["cancelled"] = done && done->status == TurnStatus::kCancelled;
  }
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes turn_routes(const Config& config, const Sealer& sealer, Sessions& sessions, SessionStore& store,
                   const TakeoverLinks& links) {
  return {
      {"POST", "/run", given(run_intent, config, sealer, sessions), {Grant::kIntent, Grant::kSandbox}},
      {"POST",
       "/stream",
       given(stream_intent, config, sealer, sessions, links),
       {Grant::kIntent, Grant::kSandbox}},
      {"GET", "/api/sessions/{session_id}/turns/{turn_id}", given(get_turn, sessions, store), {}, {"wait_s"}},
      {"POST", "/api/sessions/{session_id}/cancel", given(cancel_turn, sessions, store)},
      {"POST",
       "/api/sessions/{session_id}/tools/{name}",
       given(run_tool, config, sealer, sessions, store),
       {Grant::kSandbox}},
  };
}

}  // namespace glovebox::gateway

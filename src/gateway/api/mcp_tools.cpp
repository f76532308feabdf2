#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"
#include "mcp_call.hpp"
#include "requests.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kMcpHeartbeat = std::chrono::seconds(15);

// A turn that a call follows. In the stateless revision it passes through the client, sealed, while the
// user is asked for an approval or an answer.
struct Followed {
  std::string session_id;
  std::string turn_id;
  std::int64_t after_event = 0;
  std::string approval_id;  // or a question's id
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Followed, session_id, turn_id, after_event, approval_id)

const char* input_name(const std::string& elicitation_id) {
  return is_question_id(elicitation_id) ? "question" : "approval";
}

bool takes_intent(std::string_view tool) {
  return tool_has(tool, [](const ToolSpec& spec) { return spec.runner == ToolRunner::kMcpRoute; });
}

const Json& params_of(const McpCall& mcp_call) {
  return member(mcp_call.message, "params");
}

// The label binds sealed state to this caller and this call, so that it opens for no other.
std::string state_owner(const McpCall& mcp_call) {
  const Json& params = params_of(mcp_call);
  const CallerId caller = mcp_call.call.caller.id();
  return to_text(Json::array(
      {"mcp", caller.key_id, caller.subject, member(params, "name"), member(params, "arguments")}));
}

Task<Followed> resume_after_input(McpCall& mcp_call) {
  const Json& params = params_of(mcp_call);
  const auto state = mcp_call.endpoint.sealer.open(from_base64(string_member(params, "requestState")),
                                                   state_owner(mcp_call));
  if (!state) throw invalid_request("This requestState is not one that was given for this call.");
  const auto followed = parse_own_json(*state).get<Followed>();
  mcp_call.call.count_as_stream();
  co_await take_elicited(mcp_call, followed.approval_id,
                         member(member(params, "inputResponses"), input_name(followed.approval_id)));
  co_return followed;
}

Task<std::string> default_session(McpCall& mcp_call, SessionSettings settings) {
  const McpEndpoint& endpoint = mcp_call.endpoint;
  const auto known = co_await endpoint.clients.find(mcp_call.client.caller, mcp_call.client.name);
  if (known && !known->session_id.empty()) co_return known->session_id;
  const SessionRecord made = co_await endpoint.sessions.create(mcp_call.call.caller, std::move(settings));
  const std::string bound = co_await endpoint.clients.bind(mcp_call.client, made.key);
  if (bound != made.session_id)
    co_await endpoint.store.erase(made.key);  // a parallel call bound its own first
  co_return bound;
}

Task<Followed> begin_turn(McpCall& mcp_call, std::string name, Json arguments, Deadline& leave_at) {
  Call& call = mcp_call.call;
  if (!arguments.is_object()) throw invalid_request("The arguments must be a JSON object.");
  SessionSettings of_route;
  if (!call.query["browser"].empty()) of_route.browser = call.query["browser"];
  IntentRequest request;
  if (takes_intent(name)) {
    request = parse_intent(arguments, call.caller, mcp_call.endpoint.config);
    if (member(arguments, "interactive").is_null())
      request.turn.spec.interactive = mcp_call.client.can_elicit;
    if (request.wait_s) leave_at = after(seconds(*request.wait_s));
  } else {
    const Json named = {{"session_id", member(arguments, "session_id")}};
    request.session_id = Fields(named, {"session_id"}).string("session_id");
    arguments.erase("session_id");
    request.turn = parse_tool_call(name, arguments, call.caller, mcp_call.endpoint.config);
  }
  SessionSettings& asked = request.turn.settings;
  if (!request.session_id && asked.has_fixed_fields()) {
    if (!asked.browser) asked.browser = of_route.browser;
  } else if (!request.session_id) {
    request.session_id = co_await default_session(mcp_call, of_route);
  }
  const TurnRecord turn =
      co_await submit_turn(call, mcp_call.endpoint.sessions, request.session_id, std::move(request.turn));
  co_return Followed{turn.session_id, turn.turn_id, turn.events_after};
}

// One line on what the turn is doing. Empty for an event that is not worth a notification.
std::string progress_text(const Event& event) {
  const Overloaded describe{
      [](const event::Start&) { return std::string("Started."); },
      [](const event::ToolCall& call) { return call.name + " " + to_text(call.input); },
      [](const event::ToolResult& result) { return result.text.substr(0, result.text.find('\n')); },
      [](const event::Retry& retry) { return "Trying again: " + retry.reason; },
      [](const event::Approval& approval) {
        return fmt::format("Waiting for POST /api/approvals/{}: {}", approval.approval_id, approval.summary);
      },
      [](const event::Question& question) {
        return fmt::format("Waiting for POST /api/questions/{}: {}", question.question_id, question.text);
      },
      [](const auto&) { return std::string(); }};
  return std::visit(describe, event);
}

// What the client is sent for an event, ahead of the result. Progress must rise, so it is the event's id.
std::vector<Json> messages_for(const McpCall& mcp_call, std::int64_t event_id, const Event& event) {
  std::vector<Json> messages;
  const std::string step = progress_text(event);
  const auto* approval = std::get_if<event::Approval>(&event);
  const Json& token = member(member(params_of(mcp_call), "_meta"), "progressToken");
  const bool is_news = takes_intent(string_member(params_of(mcp_call), "name")) || approval != nullptr;
  if (!token.is_null() && !step.empty() && is_news) {
    messages.push_back(
        {{"method", "notifications/progress"},
         {"params", {{"progressToken", token}, {"progress", event_id}, {"message", clip(step, 500)}}}});
  }
  if (mcp_call.client.can_elicit && !mcp::is_stateless(mcp_call.message)) {
    if (auto elicitation = elicitation_for(mcp_call, event)) {
      messages.push_back(std::move(elicitation->request));
      messages.back()["id"] = elicitation->id;
    }
    if (const std::string ended = elicitation_ended_by(event); !ended.empty())
      messages.push_back({{"method", "notifications/cancelled"}, {"params", {{"requestId", ended}}}});
  }
  for (Json& message : messages) message["jsonrpc"] = "2.0";
  return messages;
}

mcp::ToolResult ask_for_input(const McpCall& mcp_call, Followed followed, std::int64_t event_id,
                              const Elicitation& elicitation) {
  followed.after_event = event_id;
  followed.approval_id = elicitation.id;
  const std::string sealed = mcp_call.endpoint.sealer.seal(to_text(followed), state_owner(mcp_call));
  return {.input_required = {{"inputRequests", {{input_name(elicitation.id), elicitation.request}}},
                             {"requestState", to_base64(sealed)}}};
}

mcp::ToolResult intent_result(std::string_view text, const std::string& session_id, Json structured) {
  mcp::ToolResult result =
      mcp::ToolResult::success(fmt::format("{}\n(session_id: {})", trim(text), session_id));
  result.structured = std::move(structured);
  return result;
}

mcp::ToolResult result_of_intent(const event::Done& done, const StoredEvent& stored) {
  const bool completed = done.status == TurnStatus::kCompleted;
  std::string text = done.output.is_null() ? done.text : to_text(done.output);
  if (done.question)
    text = "The agent asks: " + done.question->text + "\nAnswer with another run_intent in this session.";
  if (!completed)
    text = fmt::format("The turn's status is {}. {}", to_string(done.status),
                       done.error.value_or(event::Failure()).message);
  mcp::ToolResult result = intent_result(text, done.session_id, parse_own_json(stored.data));
  result.is_error = !completed;
  return result;
}

Task<mcp::ToolResult> call_tool(McpCall& mcp_call, std::string name, Json arguments, std::stop_token stop) {
  Call& call = mcp_call.call;
  Sessions& sessions = mcp_call.endpoint.sessions;
  Deadline leave_at = kNever;
  Followed followed;
  if (params_of(mcp_call).contains("requestState")) {
    followed = co_await resume_after_input(mcp_call);
  } else {
    followed = co_await begin_turn(mcp_call, name, std::move(arguments), leave_at);
  }
  const SessionRecord session = co_await sessions.find(call.caller.id(), followed.session_id);
  call.session_id = session.session_id;
  EventReader reader = sessions.read_events(session.key, followed.after_event);
  for (Deadline heartbeat = after(kMcpHeartbeat); Clock::now() < leave_at;) {
    if (stop.stop_requested()) {
      stop = {};
      co_await sessions.cancel(session, followed.turn_id);
    }
    const std::vector<StoredEvent> events = co_await reader.next(std::min(heartbeat, leave_at), stop);
    call.caller.require_valid();
    if (events.empty() && reader.is_closed()) {
      if (!sessions.is_stopping()) throw Error(ErrorCode::kNotFound, "The session was deleted.");
      co_return left_to_next_gateway(followed.session_id, followed.turn_id);
    }
    for (const StoredEvent& stored : events) {
      if (stored.turn_id != followed.turn_id) continue;
      const std::optional<Event> event = parse_event(stored.name, stored.data);
      if (!event) continue;
      if (const auto* done = std::get_if<event::Done>(&*event)) {
        if (takes_intent(name)) co_return result_of_intent(*done, stored);
        co_return co_await result_of_tool_turn(mcp_call.endpoint.store, session.key, stored.turn_id, *done);
      }
      if (const auto elicitation = elicitation_for(mcp_call, *event);
          elicitation && mcp::is_stateless(mcp_call.message))
        co_return ask_for_input(mcp_call, followed, stored.id, *elicitation);
      const std::vector<Json> messages = messages_for(mcp_call, stored.id, *event);
      for (const Json& message : messages) co_await mcp_call.send_message(message);
    }
    if (Clock::now() < heartbeat) continue;
    heartbeat = after(kMcpHeartbeat);
    co_await mcp_call.send_early(": keep-alive\n\n");
  }
  co_return intent_result("The turn's status is running.", followed.session_id,
                          still_running(followed.session_id, followed.turn_id));
}

}  // namespace

mcp::Server tools_for(McpCall& mcp_call) {
  TurnRequest usual{.caller = mcp_call.call.caller};
  if (!mcp_call.call.query["browser"].empty()) usual.settings.browser = mcp_call.call.query["browser"];
  mcp::Server server;
  for (const ToolSpec& spec : tool_specs()) {
    const bool is_granted = spec.grants.empty() || usual.caller.grants.has_any(spec.grants);
    if (!spec.is_public() || !is_granted || usual.why_not_granted(spec.name)) continue;
    mcp::Tool tool = spec.definition();
    tool.input_schema["properties"]["session_id"] = {{"type", "string"}};
    tool.run = [&mcp_call, name = tool.name](Json arguments, std::stop_token stop) {
      return call_tool(mcp_call, name, std::move(arguments), std::move(stop));
    };
    server.add(std::move(tool));
  }
  return server;
}

}  // namespace glovebox::gateway

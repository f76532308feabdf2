#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/tools.hpp"
#include "mcp_call.hpp"
#include "requests.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kMcpHeartbeat = std::chrono::seconds(15);

// A turn that a call follows. In the stateless revision it passes through the client, sealed, while the
// user is asked for an approval.
struct Followed {
  std::string session_id;
  std::string turn_id;
  std::int64_t after_event = 0;
  std::string approval_id;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Followed, session_id, turn_id, after_event, approval_id)

bool takes_intent(std::string_view tool) {
  return tool_has(tool, [](const ToolSpec& spec) { return spec.runner == ToolRunner::kMcpRoute; });
}

const Json& params_of(const McpCall& mcp_call) {
  return member(mcp_call.message, "params");
}

// Sealed state is good for this caller and this same call only.
std::string state_owner(const McpCall& mcp_call) {
  const Json& params = params_of(mcp_call);
  const CallerId caller = mcp_call.call.caller.id();
  return to_text(Json::array(
      {"mcp", caller.key_id, caller.subject, member(params, "name"), member(params, "arguments")}));
}

Task<Followed> take_up_again(McpCall& mcp_call) {
  const Json& params = params_of(mcp_call);
  const auto state = mcp_call.call.services.sealer.open(from_base64(string_member(params, "requestState")),
                                                        state_owner(mcp_call));
  if (!state) throw invalid_request("This requestState is not one that was given for this call.");
  const auto followed = Json::parse(*state).get<Followed>();
  mcp_call.call.count_as_stream();
  co_await take_elicited(mcp_call.call, followed.approval_id,
                         member(member(params, "inputResponses"), "approval"));
  co_return followed;
}

Task<std::string> default_session(McpCall& mcp_call, SessionSettings settings) {
  const Services& services = mcp_call.call.services;
  const auto known = co_await services.mcp_clients.find(mcp_call.client.caller, mcp_call.client.name);
  if (known && !known->session_id.empty()) co_return known->session_id;
  const SessionRecord made = co_await services.sessions.create(mcp_call.call.caller, std::move(settings));
  const std::string bound = co_await services.mcp_clients.bind(mcp_call.client, made.key);
  if (bound != made.session_id) co_await services.store.erase(made.key);  // a parallel call was first
  co_return bound;
}

Task<Followed> begin_turn(McpCall& mcp_call, std::string name, Json arguments, Deadline& leave_at) {
  Call& call = mcp_call.call;
  if (!arguments.is_object()) throw invalid_request("The arguments must be a JSON object.");
  SessionSettings of_route;
  if (!call.query["browser"].empty()) of_route.browser = call.query["browser"];
  IntentRequest request;
  if (takes_intent(name)) {
    request = parse_intent(arguments, call.caller, call.services.config);
    if (request.wait_s) leave_at = after(seconds(*request.wait_s));
  } else {
    const Json named = {{"session_id", member(arguments, "session_id")}};
    request.session_id = Fields(named, {"session_id"}).string("session_id");
    arguments.erase("session_id");
    request.turn = parse_tool_call(name, arguments, call.caller, call.services.config);
  }
  SessionSettings& asked = request.turn.settings;
  if (!request.session_id && asked.has_fixed_fields()) {
    if (!asked.browser) asked.browser = of_route.browser;
  } else if (!request.session_id) {
    request.session_id = co_await default_session(mcp_call, of_route);
  }
  const TurnRecord turn = co_await submit_turn(call, request.session_id, std::move(request.turn));
  co_return Followed{turn.session_id, turn.turn_id, turn.events_after};
}

Json elicitation_for(const Json& approval) {
  const Json approve = {{"type", "boolean"}, {"title", "Allow this"}, {"default", true}};
  return {{"method", "elicitation/create"},
          {"params",
           {{"message", "Glovebox asks for your approval: " + string_member(approval, "summary")},
            {"requestedSchema", {{"type", "object"}, {"properties", {{"approve", approve}}}}}}}};
}

// What the client is sent for an event, beside the result. Progress is the event's id, which only rises.
std::vector<Json> messages_for(const McpCall& mcp_call, const StoredEvent& event, const Json& data) {
  std::vector<Json> messages;
  std::string step;
  if (event.name == "start") step = "Started.";
  if (event.name == "tool_call") step = string_member(data, "name") + " " + to_text(member(data, "input"));
  if (event.name == "tool_result") step = split(string_member(data, "text") + "\n", '\n').front();
  if (event.name == "retry") step = "Trying again: " + string_member(data, "reason");
  if (event.name == "approval")
    step = fmt::format("Waiting for POST /api/approvals/{}: {}", string_member(data, "approval_id"),
                       string_member(data, "summary"));
  const Json& token = member(member(params_of(mcp_call), "_meta"), "progressToken");
  const bool is_news = takes_intent(string_member(params_of(mcp_call), "name")) || event.name == "approval";
  if (!token.is_null() && !step.empty() && is_news) {
    messages.push_back(
        {{"method", "notifications/progress"},
         {"params", {{"progressToken", token}, {"progress", event.id}, {"message", clip(step, 500)}}}});
  }
  if (mcp_call.client.can_elicit && !mcp::is_stateless(mcp_call.message)) {
    if (event.name == "approval") {
      messages.push_back(elicitation_for(data));
      messages.back()["id"] = member(data, "approval_id");
    }
    const Json& reason = member(data, "reason");
    if (event.name == "approval_resolved" && (reason == "expired" || reason == "turn_ended"))
      messages.push_back(
          {{"method", "notifications/cancelled"}, {"params", {{"requestId", member(data, "approval_id")}}}});
  }
  for (Json& message : messages) message["jsonrpc"] = "2.0";
  return messages;
}

mcp::ToolResult ask_for_input(const McpCall& mcp_call, Followed followed, const StoredEvent& approval,
                              const Json& data) {
  followed.after_event = approval.id;
  followed.approval_id = string_member(data, "approval_id");
  const std::string sealed = mcp_call.call.services.sealer.seal(to_text(followed), state_owner(mcp_call));
  return {.input_required = {{"inputRequests", {{"approval", elicitation_for(data)}}},
                             {"requestState", to_base64(sealed)}}};
}

mcp::ToolResult intent_result(Json done) {
  const std::string status = string_member(done, "status");
  std::string text = string_member(done, "text");
  if (!member(done, "output").is_null()) text = to_text(done["output"]);
  if (status != "completed")
    text =
        fmt::format("The turn's status is {}. {}", status, string_member(member(done, "error"), "message"));
  mcp::ToolResult result = mcp::ToolResult::success(
      fmt::format("{}\n(session_id: {})", trim(text), string_member(done, "session_id")));
  result.is_error = status != "completed" && status != "running";
  result.structured = std::move(done);
  return result;
}

Task<mcp::ToolResult> call_tool(McpCall& mcp_call, std::string name, Json arguments, std::stop_token stop) {
  Call& call = mcp_call.call;
  Deadline leave_at = kNever;
  Followed followed;
  if (params_of(mcp_call).contains("requestState")) {
    followed = co_await take_up_again(mcp_call);
  } else {
    followed = co_await begin_turn(mcp_call, name, std::move(arguments), leave_at);
  }
  const SessionRecord session = co_await call.services.sessions.find(call.caller.id(), followed.session_id);
  call.session_id = session.session_id;
  EventReader reader = call.services.sessions.read_events(session.key, followed.after_event);
  for (Deadline heartbeat = after(kMcpHeartbeat); Clock::now() < leave_at;) {
    if (stop.stop_requested()) {
      stop = {};
      co_await call.services.sessions.cancel(session, followed.turn_id);
    }
    const std::vector<StoredEvent> events = co_await reader.next(std::min(heartbeat, leave_at), stop);
    call.caller.require_valid();
    if (events.empty() && reader.is_closed()) {
      if (!call.services.sessions.is_stopping())
        throw Error(ErrorCode::kNotFound, "The session was deleted.");
      co_return left_to_next_gateway(followed.session_id, followed.turn_id);
    }
    for (const StoredEvent& event : events) {
      if (event.turn_id != followed.turn_id) continue;
      Json data = Json::parse(event.data);
      if (event.name == "done" && takes_intent(name)) co_return intent_result(std::move(data));
      if (event.name == "done") co_return co_await result_of_tool_turn(call, session.key, std::move(data));
      if (event.name == "approval" && mcp_call.client.can_elicit && mcp::is_stateless(mcp_call.message))
        co_return ask_for_input(mcp_call, followed, event, data);
      const std::vector<Json> messages = messages_for(mcp_call, event, data);
      for (const Json& message : messages) co_await mcp_call.send_message(message);
    }
    if (Clock::now() < heartbeat) continue;
    heartbeat = after(kMcpHeartbeat);
    co_await mcp_call.send_early(": keep-alive\n\n");
  }
  Json running = {{"session_id", followed.session_id}, {"turn_id", followed.turn_id}, {"status", "running"}};
  co_return intent_result(std::move(running));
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

Task<> take_elicited(Call& call, std::string approval_id, Json result) {
  // A client that could not ask leaves the approval to the route.
  if (!member(result, "action").is_string()) co_return;
  const Json& ticked = member(member(result, "content"), "approve");
  const bool approve = result["action"] == "accept" && (ticked.is_null() || ticked == true);
  const auto session = co_await call.services.store.find_by_approval(call.caller.id(), approval_id);
  if (!session) co_return;
  try {
    const AuditEntry by_whom = call.audit_entry(audit_kind::kApprovalResolved, "");
    co_await call.services.sessions.answer(*session, approval_id, approve, by_whom);
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kConflict) throw;  // too late, which the call's own result says
  }
}

}  // namespace glovebox::gateway

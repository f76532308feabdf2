#include "glovebox/gateway/session/commands.hpp"

namespace glovebox::gateway {
namespace {

template <typename Value>
Json or_null(const std::optional<Value>& value) {
  return value ? Json(*value) : Json();
}

template <typename Value>
std::optional<Value> unless_null(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return json.get<Value>();
}

Json encode_author(const AuditEntry& by) {
  return {by.kind, by.message, by.caller.key_id, by.caller.subject, by.address, by.session_id, by.request_id};
}

AuditEntry parse_author(const Json& by) {
  return {by.at(0), by.at(1), {by.at(2), by.at(3)}, by.at(4), by.at(5), by.at(6)};
}

Json encode_submit(const command::Submit& submit) {
  const TurnRequest& request = submit.request;
  Json json = {{"do", "submit"},
               {"turn_id", request.turn_id},
               {"request", to_stored(request)},
               {"is_first", submit.is_first}};
  if (request.idempotency)
    json["idempotency"] = {{"key", request.idempotency->key}, {"hash", request.idempotency->request_hash}};
  return json;
}

// The sender has checked the caller's secret or token.
command::Submit parse_submit(const Json& json, const MachineContext& context) {
  TurnRequest request = request_from_stored(json.at("turn_id"), json.at("request"));
  request.caller.key = context.find_key(string_member(json.at("request"), "key_id"));
  if (!request.caller.key)
    throw Error(ErrorCode::kUnauthenticated, "The key was revoked. Ask for a new one.");
  request.caller.token_generation = request.caller.key->token_generation;
  if (const Json& idempotency = member(json, "idempotency"); idempotency.is_object())
    request.idempotency = Idempotency{idempotency.at("key"), idempotency.at("hash")};
  return {std::move(request), json.at("is_first") == true};
}

Json encode_command(const Command& what) {
  const Overloaded encode{
      [](const command::Submit& submit) { return encode_submit(submit); },
      [](const command::Cancel& cancel) { return Json{{"do", "cancel"}, {"turn_id", cancel.turn_id}}; },
      [](const command::Suspend&) { return Json{{"do", "suspend"}}; },
      [](const command::Erase& erase) {
        return Json{{"do", "erase"}, {"unless_after_event", or_null(erase.unless_after_event)}};
      },
      [](const command::Approve& approve) {
        return Json{{"do", "approve"},
                    {"id", approve.approval_id},
                    {"approves", approve.approves},
                    {"by", encode_author(approve.by_whom)}};
      },
      [](const command::Answer& answer) {
        return Json{{"do", "answer"},
                    {"id", answer.question_id},
                    {"answer", or_null(answer.answer)},
                    {"by", encode_author(answer.by_whom)}};
      },
      [](const command::Adopt&) { return Json{{"do", "adopt"}}; }};
  return std::visit(encode, what);
}

Command parse_command(const Json& json, const MachineContext& context) {
  const std::string name = string_member(json, "do");
  if (name == "submit") return parse_submit(json, context);
  if (name == "cancel") return command::Cancel{json.at("turn_id")};
  if (name == "suspend") return command::Suspend();
  if (name == "erase") return command::Erase{unless_null<std::int64_t>(json.at("unless_after_event"))};
  if (name == "approve")
    return command::Approve{json.at("id"), json.at("approves") == true, parse_author(json.at("by"))};
  if (name == "answer")
    return command::Answer{json.at("id"), unless_null<std::string>(json.at("answer")),
                           parse_author(json.at("by"))};
  if (name == "adopt") return command::Adopt();
  throw Error(ErrorCode::kNoCapacity,
              "The session's replica is too old for this. Try again when it has been upgraded.");
}

}  // namespace

Json encode_order(const Order& order) {
  const SessionRecord& session = order.session;
  return {{"key", session.key},
          {"session_id", session.session_id},
          {"key_id", session.owner.key_id},
          {"subject", session.owner.subject},
          {"settings", session.settings},
          {"command", encode_command(order.command)},
          {"is_repeat", order.is_repeat}};
}

Order parse_order(const Json& json, const MachineContext& context) {
  SessionRecord session{json.at("key"), json.at("session_id"), {json.at("key_id"), json.at("subject")}};
  session.settings = json.at("settings");
  return {std::move(session), parse_command(json.at("command"), context), json.at("is_repeat") == true};
}

Json encode_result(const CommandResult& result) {
  if (!result) return nullptr;
  return {{"session", result->session},           {"session_id", result->session_id},
          {"turn_id", result->turn_id},           {"started", result->started},
          {"events_after", result->events_after}, {"done", or_null(result->done)}};
}

CommandResult parse_result(const Json& json) {
  if (json.is_null()) return std::nullopt;
  return TurnRecord{.session = json.at("session"),
                    .session_id = json.at("session_id"),
                    .turn_id = json.at("turn_id"),
                    .started = json.at("started") == true,
                    .events_after = json.at("events_after"),
                    .done = unless_null<std::string>(json.at("done"))};
}

}  // namespace glovebox::gateway

// Puts a turn's approvals and questions to the user of an MCP client, and passes on what they say.

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "mcp_call.hpp"

namespace glovebox::gateway {
namespace {

Json form_request(const std::string& message, const char* name, Json field, bool is_required) {
  Json schema = {{"type", "object"}, {"properties", {{name, std::move(field)}}}};
  if (is_required) schema["required"] = Json::array({name});
  return {{"method", "elicitation/create"},
          {"params", {{"message", message}, {"requestedSchema", std::move(schema)}}}};
}

// MCP forbids forms for passwords and codes, as the client could keep them. So a secret is answered
// elsewhere, and its form only says where.
Json question_request(const McpCall& mcp_call, const event::Question& question) {
  const Json seen = {{"type", "boolean"}, {"title", "Done"}, {"default", true}};
  if (question.secret) {
    return form_request(
        fmt::format(
            "{}\nThe answer is a secret. Give it in Glovebox's console, or to POST /api/questions/{}.",
            question.text, question.question_id),
        "done", seen, false);
  }
  if (question.takeover) {
    const Json shown =
        mcp_call.endpoint.links.with_link(parse_own_json(event_data(question, "", {})), mcp_call.call);
    return form_request(question.text + "\nTake over the browser at " + string_member(shown, "takeover_url"),
                        "done", seen, false);
  }
  Json answer = {{"type", "string"}, {"title", "Answer"}};
  if (!question.choices.empty()) answer["enum"] = question.choices;
  return form_request(question.text, "answer", std::move(answer), true);
}

Task<> take_verdict(McpCall& mcp_call, std::string approval_id, Json result) {
  const Json& ticked = member(member(result, "content"), "approve");
  const bool approve = result["action"] == "accept" && (ticked.is_null() || ticked == true);
  const auto session =
      co_await mcp_call.endpoint.store.find_by_approval(mcp_call.call.caller.id(), approval_id);
  if (!session) co_return;
  const AuditEntry by_whom = mcp_call.call.audit_entry(audit_kind::kApprovalResolved, "");
  co_await mcp_call.endpoint.sessions.answer(*session, approval_id, approve, by_whom);
}

Task<> take_answer(McpCall& mcp_call, std::string question_id, Json result) {
  Sessions& sessions = mcp_call.endpoint.sessions;
  const auto session =
      co_await mcp_call.endpoint.store.find(mcp_call.call.caller.id(), session_of_question(question_id));
  const std::vector<WaitingQuestion> waiting = co_await sessions.waiting_questions(mcp_call.call.caller.id());
  const auto found = std::ranges::find(waiting, question_id,
                                       [](const WaitingQuestion& one) { return one.shown.question_id; });
  if (!session || found == waiting.end()) co_return;
  const event::Question& asked = found->shown;
  std::optional<std::string> answer;
  if (result["action"] == "accept") {
    if (asked.secret) co_return;
    const std::string given = clip(string_member(member(result, "content"), "answer"), kMaxAnswerBytes);
    answer = asked.takeover ? "Done." : given;
  }
  const AuditEntry by_whom = mcp_call.call.audit_entry(audit_kind::kTakeoverEnded, "");
  co_await sessions.answer_question(*session, question_id, answer, by_whom);
}

}  // namespace

std::optional<Elicitation> elicitation_for(const McpCall& mcp_call, const Event& event) {
  if (!mcp_call.client.can_elicit) return std::nullopt;
  if (const auto* approval = std::get_if<event::Approval>(&event)) {
    const Json approve = {{"type", "boolean"}, {"title", "Allow this"}, {"default", true}};
    return Elicitation{
        approval->approval_id,
        form_request("Glovebox asks for your approval: " + approval->summary, "approve", approve, false)};
  }
  const auto* question = std::get_if<event::Question>(&event);
  if (question == nullptr) return std::nullopt;
  return Elicitation{question->question_id, question_request(mcp_call, *question)};
}

std::string elicitation_ended_by(const Event& event) {
  if (const auto* question = std::get_if<event::QuestionResolved>(&event))
    return question->reason == QuestionEnd::kExpired || question->reason == QuestionEnd::kTurnEnded
               ? question->question_id
               : "";
  const auto* approval = std::get_if<event::ApprovalResolved>(&event);
  const bool is_over = approval != nullptr &&
                       (approval->reason == Verdict::kExpired || approval->reason == Verdict::kTurnEnded);
  return is_over ? approval->approval_id : "";
}

Task<> take_elicited(McpCall& mcp_call, std::string id, Json result) {
  // A client that could not ask its user gives no action, and the routes can still answer.
  if (!member(result, "action").is_string()) co_return;
  try {
    if (is_question_id(id)) {
      co_await take_answer(mcp_call, id, result);
    } else {
      co_await take_verdict(mcp_call, id, result);
    }
  } catch (const Error& problem) {
    if (problem.code() != ErrorCode::kConflict) throw;  // a late answer; the call's result tells the client
  }
}

}  // namespace glovebox::gateway

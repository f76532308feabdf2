// The part of the machine that puts the model's questions to the user. An answer is committed before the
// agent hears of it, so that no crash loses it.

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "orders.hpp"

namespace glovebox::gateway {

void SessionMachine::put_question(Turn& turn, AskedQuestion question) {
  if (question.secret) end_attachments();
  if (!turn.ask_user(std::move(question))) send_user_reply(turn);
}

void SessionMachine::answer_question(const std::string& question_id, const std::optional<std::string>& answer,
                                     AuditEntry by_whom) {
  const Question* waiting = question();
  if (!turn_ || waiting == nullptr || waiting->shown.question_id != question_id)
    throw Error(ErrorCode::kConflict,
                "The question is no longer waiting: it was answered, it expired, or its turn ended.");
  const event::Question asked = waiting->shown;
  std::string told =
      "The user answered: " + quote(settings_.mask().in_text(answer.value_or("")), 2 * kMaxAnswerBytes);
  if (asked.secret && answer) {
    const std::string site = asked.site.value_or("");
    settings_.secrets = settings_.secrets.value_or(PageSecrets()).with_answer(*asked.secret, *answer, site);
    log_.pending().changes.settings = Json(settings_);
    log_.pending().changes.secrets = settings_.secrets->to_stored();
    turn_->add_answers(settings_.secrets);
    told = fmt::format("The user answered. To type the answer on {}, write {{{{{}}}}} as the value.", site,
                       *asked.secret);
  }
  if (asked.takeover) end_takeover(TakeoverEnd::kHandedBack, std::move(by_whom));
  resolve_question(answer ? QuestionEnd::kAnswered : QuestionEnd::kDeclined, told);
  advance();
}

void SessionMachine::resolve_question(QuestionEnd reason, const std::string& result_text) {
  if (!turn_ || turn_->question() == nullptr) return;
  mcp::ToolResult result = mcp::ToolResult::success(result_text);
  if (reason == QuestionEnd::kDeclined)
    result = mcp::ToolResult::failure(
        "The user declined to answer. Do not guess: go on without it, or call task_failed.");
  if (reason == QuestionEnd::kExpired)
    result = mcp::ToolResult::failure(
        "Nobody answered in time. Do not guess: go on without it, or call task_failed.");
  if (reason == QuestionEnd::kTurnEnded)
    result = mcp::ToolResult::failure("The turn ended before anyone answered.");
  turn_->resolve_question(reason, std::move(result));
  send_user_reply(*turn_);
}

// A sandbox that does not have the turn gets the answer from the journal, in advance().
void SessionMachine::send_user_reply(const Turn& turn) {
  const std::optional<OpenCall>& call = turn.open_call();
  if (!call || !sandbox_.has_turn()) return;
  sandbox_.send(door::to_agent::UserReply{std::get<OpenCall::Answered>(call->consent).result,
                                          rules_for(turn.request(), context_.config)});
}

}  // namespace glovebox::gateway

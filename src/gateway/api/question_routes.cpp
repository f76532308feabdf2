#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/api/takeover_links.hpp"
#include "glovebox/gateway/session/sessions.hpp"

namespace glovebox::gateway {
namespace {

Task<> list_questions(Call& call, Sessions& sessions, const TakeoverLinks& links) {
  std::vector<WaitingQuestion> waiting = co_await sessions.waiting_questions(call.caller.id());
  std::erase_if(
      waiting, [&call](const WaitingQuestion& one) { return one.shown.question_id <= call.query["cursor"]; });
  Json items = Json::array();
  for (const auto& [session_id, turn_id, shown] : waiting) {
    if (std::ssize(items) > call.page_size()) break;
    Json item = links.with_link(parse_own_json(event_data(shown, turn_id, {})), call);
    item.erase("time");
    item["session_id"] = session_id;
    items.push_back(std::move(item));
  }
  Json page = page_of(std::move(items), call.page_size(),
                      [&waiting](std::size_t last) { return waiting[last].shown.question_id; });
  co_await call.reply(200, std::move(page));
}

Task<> answer_question(Call& call, Sessions& sessions, SessionStore& store) {
  const std::string question_id = call.path_values.at(0);
  const auto session = co_await store.find(call.caller.id(), session_of_question(question_id));
  if (!session)
    throw Error(ErrorCode::kNotFound,
                "There is no question " + quote(question_id) + ". GET /api/questions lists those waiting.");
  call.session_id = session->session_id;
  const Json body = co_await call.read_json();
  const Fields fields(body, {"answer"});
  const std::optional<std::string> text = fields.required_string("answer");
  if (text->size() > kMaxAnswerBytes)
    throw fields.error("answer",
                       "may be 10,000 bytes long at most. Put more in a file of the session, and name that.");

  const AuditEntry by_whom = call.audit_entry(audit_kind::kTakeoverEnded, "");
  co_await sessions.answer_question(*session, question_id, text, by_whom);
  Json answer = {{"question_id", question_id}, {"session_id", session->session_id}, {"answered", true}};
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes question_routes(Sessions& sessions, SessionStore& store, const TakeoverLinks& links) {
  return {
      {"GET", "/api/questions", given(list_questions, sessions, links), {}, {"limit", "cursor"}},
      {"POST", "/api/questions/{question_id}", given(answer_question, sessions, store), {Grant::kIntent}},
  };
}

}  // namespace glovebox::gateway

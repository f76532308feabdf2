#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/tasks/tasks.hpp"

namespace glovebox::gateway {
namespace {

Task<> list_approvals(Call& call, Sessions& sessions, Tasks& tasks) {
  const std::vector<WaitingApproval> in_turns = co_await sessions.waiting_approvals(call.caller.id());
  const std::vector<RunRecord> in_runs =
      co_await tasks.runs().waiting(call.caller.id(), call.query["cursor"], call.page_size() + 1);
  std::map<std::string, Json> by_id;
  for (const RunRecord& run : in_runs) by_id[run.approval_id] = describe_approval(run);
  for (const auto& [session_id, approval] : in_turns) {
    if (approval.approval_id <= call.query["cursor"]) continue;
    by_id[approval.approval_id] = {
        {"approval_id", approval.approval_id}, {"session_id", session_id},
        {"turn_id", approval.turn_id},         {"call_id", approval.call_id},
        {"summary", approval.summary},         {"expires_at", to_rfc3339(approval.expires_ms)}};
  }
  Json items = Json::array();
  for (auto& entry : by_id) items.push_back(std::move(entry.second));
  Json page = page_of(std::move(items), call.page_size(), [&by_id](std::size_t last) {
    return std::next(by_id.begin(), static_cast<std::ptrdiff_t>(last))->first;
  });
  co_await call.reply(200, std::move(page));
}

Task<> answer_approval(Call& call, Sessions& sessions, SessionStore& store, Tasks& tasks) {
  const std::string approval_id = call.path_values.at(0);
  const auto session = co_await store.find_by_approval(call.caller.id(), approval_id);
  std::optional<RunRecord> run;
  if (!session) run = co_await tasks.runs().find_by_approval(call.caller.id(), approval_id);
  if (!session && !run)
    throw Error(ErrorCode::kNotFound,
                "There is no approval " + quote(approval_id) + ". GET /api/approvals lists those waiting.");
  if (session) call.session_id = session->session_id;
  if (run) call.session_id = string_member(run->state, "session_id");
  const Json body = co_await call.read_json();
  const Fields fields(body, {"approve"});
  const auto approve = fields.boolean("approve");
  if (!approve) throw fields.error("approve", "is required. Give it true or false.");

  const AuditEntry by_whom = call.audit_entry(audit_kind::kApprovalResolved, "");
  if (session) co_await sessions.answer(*session, approval_id, *approve, by_whom);
  if (run) co_await tasks.answer(*run, *approve, by_whom);
  Json answer = {{"approval_id", approval_id},
                 {"session_id", call.session_id.empty() ? Json() : Json(call.session_id)},
                 {"approved", *approve}};
  if (run) answer["run_id"] = run->run_id;
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes approval_routes(Sessions& sessions, SessionStore& store, Tasks& tasks) {
  return {
      {"GET", "/api/approvals", given(list_approvals, sessions, tasks), {}, {"limit", "cursor"}},
      {"POST", "/api/approvals/{approval_id}", given(answer_approval, sessions, store, tasks)},
  };
}

}  // namespace glovebox::gateway

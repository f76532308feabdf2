#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/store/session_store.hpp"

namespace glovebox::gateway {
namespace {

Task<> list_approvals(Call& call, Sessions& sessions) {
  std::vector<WaitingApproval> waiting = co_await sessions.waiting_approvals(call.caller.id());
  std::erase_if(waiting, [&call](const WaitingApproval& one) {
    return one.approval.approval_id <= call.query["cursor"];
  });
  Json items = Json::array();
  for (const auto& [session_id, approval] : waiting) {
    if (std::ssize(items) > call.page_size()) break;
    items.push_back({{"approval_id", approval.approval_id},
                     {"session_id", session_id},
                     {"turn_id", approval.turn_id},
                     {"call_id", approval.call_id},
                     {"summary", approval.summary},
                     {"expires_at", to_rfc3339(approval.expires_ms)}});
  }
  Json page = page_of(std::move(items), call.page_size(),
                      [&waiting](std::size_t last) { return waiting[last].approval.approval_id; });
  co_await call.reply(200, std::move(page));
}

Task<> answer_approval(Call& call, Sessions& sessions, SessionStore& store) {
  const std::string approval_id = call.path_values.at(0);
  const auto session = co_await store.find_by_approval(call.caller.id(), approval_id);
  if (!session)
    throw Error(ErrorCode::kNotFound,
                "There is no approval " + quote(approval_id) + ". GET /api/approvals lists those waiting.");
  call.session_id = session->session_id;
  const Json body = co_await call.read_json();
  const Fields fields(body, {"approve"});
  const auto approve = fields.boolean("approve");
  if (!approve) throw fields.error("approve", "is required. Give it true or false.");

  const AuditEntry by_whom = call.audit_entry(audit_kind::kApprovalResolved, "");
  co_await sessions.answer(*session, approval_id, *approve, by_whom);
  Json answer = {{"approval_id", approval_id}, {"session_id", session->session_id}, {"approved", *approve}};
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes approval_routes(Sessions& sessions, SessionStore& store) {
  return {
      {"GET", "/api/approvals", given(list_approvals, sessions), {}, {"limit", "cursor"}},
      {"POST", "/api/approvals/{approval_id}", given(answer_approval, sessions, store)},
  };
}

}  // namespace glovebox::gateway

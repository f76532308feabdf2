// An admin sees that a session is there and what it costs, and can end it. Nothing here gives its contents.

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/key_ring.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

Task<> list_all_sessions(Call& call, Sessions& sessions, SessionStore& store, const KeyRing& keys) {
  const auto listed = co_await store.list_all(call.query["key_id"], call.cursor(), call.page_size() + 1);
  const std::vector<SessionActivity> activities = co_await sessions.activities(listed);
  Json items = Json::array();
  for (std::size_t at = 0; at < listed.size(); ++at) {
    const SessionRecord& session = listed[at];
    const SessionSummary summary = co_await store.summarize(session.key);
    const auto key = keys.find(session.owner.key_id);
    items.push_back({{"session_id", session.session_id},
                     {"key_id", session.owner.key_id},
                     {"key_name", key ? Json(key->terms.name) : Json()},
                     {"subject", session.owner.subject.empty() ? Json() : Json(session.owner.subject)},
                     {"status", activities[at].running ? "running" : "idle"},
                     {"has_sandbox", activities[at].has_sandbox},
                     {"turns", summary.turns},
                     {"cost_usd", round_usd(summary.cost_usd)},
                     {"created_at", to_rfc3339(session.created_ms)},
                     {"updated_at", to_rfc3339(session.updated_ms)}});
  }
  Json page = page_of(std::move(items), call.page_size(),
                      [&listed](std::size_t last) { return std::to_string(listed[last].key); });
  co_await call.reply(200, std::move(page));
}

Task<SessionRecord> find_any_session(Call& call, SessionStore& store) {
  auto session = co_await store.find_any(call.path_values.at(0));
  if (!session)
    throw Error(ErrorCode::kNotFound, "There is no session " + quote(call.path_values.at(0)) +
                                          ". GET /api/admin/sessions lists them.");
  call.session_id = session->session_id;
  co_return std::move(*session);
}

// The last first, so that none of those that wait gets to start.
Task<> cancel_any_session(Call& call, Sessions& sessions, SessionStore& store, Audit& audit) {
  const SessionRecord session = co_await find_any_session(call, store);
  const std::optional<SessionHead> head = co_await store.load_head(session.key);
  int count = 0;
  for (std::size_t left = head ? head->unfinished.size() : 0; head && left > 0; --left) {
    const auto turn = co_await sessions.cancel(session, head->unfinished[left - 1].turn_id);
    if (!turn) continue;
    co_await sessions.wait_for_done(*turn, kNever, std::stop_token());
    ++count;
  }
  audit.record(call.audit_entry(audit_kind::kEndedByAdmin,
                                fmt::format("{} turns of {} were cancelled.", count, session.owner.key_id)));
  Json answer = {{"session_id", session.session_id}, {"cancelled", count}};
  co_await call.reply(200, std::move(answer));
}

Task<> delete_any_session(Call& call, Sessions& sessions, SessionStore& store, Audit& audit) {
  const SessionRecord session = co_await find_any_session(call, store);
  co_await sessions.erase(session);
  audit.record(
      call.audit_entry(audit_kind::kEndedByAdmin, "A session of " + session.owner.key_id + " was deleted."));
  co_await call.reply_with_nothing();
}

}  // namespace

Routes admin_routes(Sessions& sessions, SessionStore& store, const KeyRing& keys, Audit& audit) {
  return {
      {"GET",
       "/api/admin/sessions",
       given(list_all_sessions, sessions, store, keys),
       {Grant::kAdmin},
       {"limit", "cursor", "key_id"}},
      {"POST",
       "/api/admin/sessions/{session_id}/cancel",
       given(cancel_any_session, sessions, store, audit),
       {Grant::kAdmin}},
      {"DELETE",
       "/api/admin/sessions/{session_id}",
       given(delete_any_session, sessions, store, audit),
       {Grant::kAdmin}},
  };
}

}  // namespace glovebox::gateway

#include "forwarding.hpp"
#include "glovebox/gateway/files/workspaces.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

Task<> list_files(Call& call, Sessions& sessions, Workspaces& workspaces) {
  const SessionRecord session = co_await find_session(call, sessions);
  const auto files = co_await workspaces.list(session.key, call.query["cursor"], call.page_size() + 1);
  Json items = Json::array();
  for (const WorkspaceEntry& file : files) items.push_back(describe_file(file));
  Json page =
      page_of(std::move(items), call.page_size(), [&files](std::size_t last) { return files[last].path; });
  co_await call.reply(200, std::move(page));
}

Task<> get_file(Call& call, Sessions& sessions, Workspaces& workspaces) {
  const SessionRecord session = co_await find_session(call, sessions);
  co_await workspaces.send(call.exchange, session.key, call.path_values.at(1));
}

Task<> hold_room(StorageQuota& quota, Caller caller, std::int64_t bytes, std::unique_ptr<OnExit>& held) {
  held = co_await quota.hold(std::move(caller), bytes);
}

Task<> put_file(Call& call, Sessions& sessions, Workspaces& workspaces, StorageQuota& quota) {
  const bool is_forwarded = co_await forward_request(call, sessions, locate_session(call, sessions));
  if (is_forwarded) co_return;
  const SessionRecord session = co_await find_session(call, sessions);
  std::unique_ptr<OnExit> stays_here;  // so that a replica which drains lets the upload end first
  if (call.cluster.members.is_shared()) {
    const auto actor = co_await sessions.actor_for(session);
    stays_here = actor->keep_busy();
  }
  co_await quota.require_room(call.caller);
  std::unique_ptr<OnExit> held;
  const Workspaces::Admit admit = [&](std::int64_t bytes) {
    return hold_room(quota, call.caller, bytes, held);
  };
  const WorkspaceEntry file =
      co_await workspaces.receive(call.exchange, session.key, call.path_values.at(1), false, admit);
  co_await call.reply(200, describe_file(file));
}

}  // namespace

Routes file_routes(Sessions& sessions, Workspaces& workspaces, StorageQuota& quota) {
  return {
      {"GET",
       "/api/sessions/{session_id}/files",
       given(list_files, sessions, workspaces),
       {Grant::kFiles},
       {"limit", "cursor"}},
      {"GET",
       "/api/sessions/{session_id}/files/{path...}",
       given(get_file, sessions, workspaces),
       {Grant::kFiles}},
      {"PUT",
       "/api/sessions/{session_id}/files/{path...}",
       given(put_file, sessions, workspaces, quota),
       {Grant::kFiles}},
  };
}

}  // namespace glovebox::gateway

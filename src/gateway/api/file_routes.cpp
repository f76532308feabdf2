#include "call.hpp"

namespace glovebox::gateway {

Task<> list_files(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const auto files =
      co_await call.services.workspaces.list(session.key, call.query["cursor"], call.page_size() + 1);
  Json items = Json::array();
  for (const WorkspaceEntry& file : files) items.push_back(describe_file(file));
  Json page =
      page_of(std::move(items), call.page_size(), [&files](std::size_t last) { return files[last].path; });
  co_await call.reply(200, std::move(page));
}

Task<> get_file(Call& call) {
  const SessionRecord session = co_await call.find_session();
  co_await call.services.workspaces.send(call.exchange, session.key, call.path_values.at(1));
}

Task<> put_file(Call& call) {
  const SessionRecord session = co_await call.find_session();
  const WorkspaceEntry file =
      co_await call.services.workspaces.receive(call.exchange, session.key, call.path_values.at(1), false);
  co_await call.reply(200, describe_file(file));
}

}  // namespace glovebox::gateway

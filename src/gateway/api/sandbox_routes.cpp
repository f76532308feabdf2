#include <algorithm>
#include <map>

#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/cluster/peers.hpp"
#include "glovebox/gateway/sandbox/outputs.hpp"

namespace glovebox::gateway {
namespace {

Json describe_sandbox(const SandboxRecord& sandbox) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"sandbox_id", sandbox.sandbox_id},
          {"session_id", or_null(sandbox.session_id)},
          {"kind", sandbox.kind},
          {"started_at", to_rfc3339(sandbox.started_ms)},
          {"ended_at", sandbox.ended_ms == 0 ? Json() : Json(to_rfc3339(sandbox.ended_ms))},
          {"fault", or_null(sandbox.ending)}};
}

// Only its own replica knows a sandbox that runs, so these two are asked of all.

Task<Json> sandboxes_known_here(SandboxOutputs& outputs, Json query) {
  const auto sandboxes = co_await outputs.list(query.at("session_id"), query.at("before"), query.at("limit"));
  Json listed = Json::array();
  for (const SandboxRecord& sandbox : sandboxes) listed.push_back({sandbox.key, describe_sandbox(sandbox)});
  co_return listed;
}

Task<Json> sandbox_known_here(SandboxOutputs& outputs, Json sandbox_id) {
  const auto sandbox = co_await outputs.find(sandbox_id.get<std::string>());
  if (!sandbox) co_return Json();
  Json described = describe_sandbox(*sandbox);
  described["output"] = sandbox->output;
  co_return described;
}

Task<> list_sandboxes(Call& call, SandboxOutputs& outputs) {
  const Json query = {
      {"session_id", call.query["session_id"]}, {"before", call.cursor()}, {"limit", call.page_size() + 1}};
  std::vector<Json> shares = co_await call.cluster.peers.ask_all("sandboxes", query);
  shares.push_back(co_await sandboxes_known_here(outputs, query));
  std::map<std::int64_t, Json, std::greater<>> by_key;
  for (const Json& share : shares) {
    for (const Json& one : share) by_key[one.at(0)] = one.at(1);
  }
  using Listed = std::pair<std::int64_t, Json>;
  const std::vector<Listed> all(by_key.begin(), by_key.end());
  const auto describe = [](const Listed& one) { return one.second; };
  co_await call.reply(200, page_of_rows(all, call.page_size(), describe, &Listed::first));
}

Task<> get_sandbox(Call& call, SandboxOutputs& outputs) {
  const Json sandbox_id = call.path_values.at(0);
  Json described = co_await sandbox_known_here(outputs, sandbox_id);
  if (described.is_null()) {
    const std::vector<Json> answers = co_await call.cluster.peers.ask_all("sandbox", sandbox_id);
    if (const auto found = std::ranges::find_if(answers, &Json::is_object); found != answers.end())
      described = *found;
  }
  if (described.is_null()) {
    throw Error(ErrorCode::kNotFound, "There is no sandbox " + quote(call.path_values.at(0)) +
                                          ". GET /api/sandboxes lists those that are kept.");
  }
  co_await call.reply(200, std::move(described));
}

}  // namespace

Routes sandbox_routes(SandboxOutputs& outputs, Peers& peers) {
  peers.on("sandboxes", [&outputs](const std::string&, Json query) {
    return sandboxes_known_here(outputs, std::move(query));
  });
  peers.on("sandbox", [&outputs](const std::string&, Json sandbox_id) {
    return sandbox_known_here(outputs, std::move(sandbox_id));
  });
  return {
      {"GET",
       "/api/sandboxes",
       given(list_sandboxes, outputs),
       {Grant::kAdmin},
       {"limit", "cursor", "session_id"}},
      {"GET", "/api/sandboxes/{sandbox_id}", given(get_sandbox, outputs), {Grant::kAdmin}},
  };
}

}  // namespace glovebox::gateway

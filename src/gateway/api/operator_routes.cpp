#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

Task<> require_ready(const Services& services) {
  if (const auto problem = services.pools.browsers.problem()) throw Error(*problem);
  services.sessions.refuse_if_stopping();
  co_await services.store.require_writable();
}

Json describe_sandbox(const SandboxRecord& sandbox) {
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  return {{"sandbox_id", sandbox.sandbox_id},
          {"session_id", or_null(sandbox.session_id)},
          {"kind", sandbox.kind},
          {"started_at", to_rfc3339(sandbox.started_ms)},
          {"ended_at", sandbox.ended_ms == 0 ? Json() : Json(to_rfc3339(sandbox.ended_ms))},
          {"fault", or_null(sandbox.ending)}};
}

}  // namespace

Task<> report_health(Call& call) {
  return call.reply(200, {{"status", "ok"}, {"version", GLOVEBOX_VERSION}});
}

Task<> report_readiness(Call& call) {
  co_await require_ready(call.services);
  const Json ready = {{"status", "ready"}};
  co_await call.reply(200, ready);
}

Task<> report_metrics(Call& call) {
  try {
    co_await require_ready(call.services);
    metrics::kReady.set(1);
  } catch (const Error&) {
    metrics::kReady.set(0);
  }
  const SandboxPools& pools = call.services.pools;
  for (const SandboxPool* pool : {&pools.browsers, &pools.tabs, &pools.shells}) pool->update_gauges();
  net::HttpResponse response{.body = metrics::exposition()};
  response.headers.add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  co_await call.exchange.respond(std::move(response));
}

Task<> list_sandboxes(Call& call) {
  const std::string session_id = call.query["session_id"];
  const auto sandboxes = co_await call.services.outputs.list(session_id, call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(sandboxes, call.page_size(), describe_sandbox, &SandboxRecord::key));
}

Task<> get_sandbox(Call& call) {
  const auto sandbox = co_await call.services.outputs.find(call.path_values.at(0));
  if (!sandbox) {
    throw Error(ErrorCode::kNotFound, "There is no sandbox " + quote(call.path_values.at(0)) +
                                          ". GET /api/sandboxes lists those that are kept.");
  }
  Json described = describe_sandbox(*sandbox);
  described["output"] = sandbox->output;
  co_await call.reply(200, std::move(described));
}

}  // namespace glovebox::gateway

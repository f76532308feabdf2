#include "call.hpp"
#include "glovebox/gateway/sandbox/pools.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/store/session_store.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

Task<> require_ready(const Call& call, const SandboxPools& pools, const Sessions& sessions,
                     SessionStore& store, const DiskReserve& disk) {
  if (const auto problem = pools.browsers.problem()) throw Error(*problem);
  sessions.refuse_if_stopping();
  call.cluster.members.require_lease();
  disk.require_room_for_turn();
  co_await store.require_writable();
}

Task<> report_health(Call& call) {
  return call.reply(200, {{"status", "ok"}, {"version", GLOVEBOX_VERSION}});
}

Task<> report_readiness(Call& call, const SandboxPools& pools, Sessions& sessions, SessionStore& store,
                        const DiskReserve& disk) {
  co_await require_ready(call, pools, sessions, store, disk);
  const Json ready = {{"status", "ready"}};
  co_await call.reply(200, ready);
}

Task<> report_metrics(Call& call, const SandboxPools& pools, Sessions& sessions, SessionStore& store,
                      const DiskReserve& disk) {
  try {
    co_await require_ready(call, pools, sessions, store, disk);
    metrics::kReady.set(1);
  } catch (const Error&) {
    metrics::kReady.set(0);
  }
  for (const SandboxPool* pool : {&pools.browsers, &pools.tabs, &pools.shells}) pool->update_gauges();
  net::HttpResponse response{.body = metrics::exposition()};
  response.headers.add("Content-Type", "text/plain; version=0.0.4; charset=utf-8");
  co_await call.exchange.respond(std::move(response));
}

}  // namespace

Routes health_routes(Sessions& sessions, SessionStore& store, const DiskReserve& disk,
                     const SandboxPools& pools) {
  return {
      {"GET", "/healthz", report_health, {}, {}, false},
      {"GET", "/readyz", given(report_readiness, pools, sessions, store, disk), {}, {}, false},
      {"HEAD", "/healthz", report_health, {}, {}, false},
      {"HEAD", "/readyz", given(report_readiness, pools, sessions, store, disk), {}, {}, false},
      {"GET", "/metrics", given(report_metrics, pools, sessions, store, disk), {Grant::kMetrics}},
  };
}

}  // namespace glovebox::gateway

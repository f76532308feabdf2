#include "housekeeping.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kSessionsAtOnce = 100;

Task<> expire(Parts& parts, std::stop_token stop) {
  const std::int64_t cutoff = now_ms() - static_cast<std::int64_t>(parts.config.storage.retention_s * 1000);
  int sessions = 0;
  for (int last_count = -1; last_count < sessions && !stop.stop_requested();) {
    last_count = sessions;
    const std::vector<IdleSession> old =
        co_await parts.storage->sessions().idle_since(cutoff, kSessionsAtOnce);
    for (const IdleSession& session : old) {
      const bool expired = co_await parts.sessions.expire(session);
      if (expired) ++sessions;
    }
  }
  const int recordings = co_await parts.storage->recordings().erase_unused_since(cutoff);
  if (sessions + recordings == 0) co_return;
  co_await parts.storage->sessions().purge_erased();
  log_event(spdlog::level::info, "expired", {{"sessions", sessions}, {"recordings", recordings}});
}

// With no retention, only a webhook's history expires.
Task<> sweep_tasks(Storage& storage, double retention_s) {
  constexpr std::int64_t kDeliveryLifeMs = std::int64_t{30} * 86400 * 1000;
  const std::int64_t cutoff = retention_s > 0 ? now_ms() - static_cast<std::int64_t>(retention_s * 1000) : 0;
  co_await storage.runs().erase_ended_before(cutoff);
  co_await storage.batches().erase_ended_before(cutoff);
  co_await storage.tasks().erase_unused_versions();
  co_await storage.deliveries().erase_made_before(std::max(cutoff, now_ms() - kDeliveryLifeMs));
}

}  // namespace

Task<> keep_house(Parts& parts, std::stop_token stop) {
  const double retention_s = parts.config.storage.retention_s;
  const Duration expiry_period = seconds(retention_s > 0 ? std::min(retention_s / 10, 600.0) : 600.0);
  Deadline next_expiry = retention_s > 0 ? Clock::now() : after(expiry_period);
  for (bool is_first = true; !stop.stop_requested(); is_first = false) {
    try {
      parts.disk.renew();
      metrics::kFreeDisk.set(static_cast<double>(parts.disk.free_bytes()));
      if (is_first) {
        co_await parts.storage->sessions().purge_erased();
        co_await parts.workspaces.find_leftovers();
      }
      co_await parts.workspaces.tidy();
      if (Clock::now() >= next_expiry && parts.cluster.members.is_first()) {
        next_expiry = after(expiry_period);
        if (retention_s > 0) co_await expire(parts, stop);
        co_await sweep_tasks(*parts.storage, retention_s);
      }
    } catch (const Error& failure) {
      spdlog::warn("old data could not be erased: {}", failure.what());
    }
    co_await sleep_for(seconds(1), stop);
  }
}

Task<> watch_load(const Storage& storage, std::stop_token stop) {
  constexpr auto kPeriod = std::chrono::milliseconds(100);
  for (std::int64_t dropped = 0; !stop.stop_requested();) {
    const StorageLoad load = storage.load();
    metrics::kStoreQueue.set(static_cast<double>(load.queued));
    metrics::kDroppedWrites.add({}, static_cast<double>(load.dropped - dropped));
    dropped = load.dropped;
    const Deadline due = after(kPeriod);
    const bool slept = co_await sleep_for(kPeriod, stop);
    if (slept) metrics::kLoopLag.observe(Clock::now() - due);
  }
}

}  // namespace glovebox::gateway

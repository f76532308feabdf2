#include "replica.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// For requests whose turn went to another replica at the end of the drain.
constexpr auto kTimeForMovedTurns = std::chrono::seconds(5);

std::string jwt_digest(const Parts& parts, const Reloader& reloader) {
  return to_hex(parts.sealer.digest("jwt_secret " + reloader.secrets().jwt_secret));
}

Task<std::string> own_url(Parts& parts, bool has_tls, std::uint16_t port) {
  if (!parts.config.cluster.url.empty()) co_return parts.config.cluster.url;
  HostPort address{parts.config.server.listen.host, port};
  if (address.host == "0.0.0.0" || address.host == "::")
    address.host = co_await parts.cluster.members.store().own_address();
  co_return fmt::format("{}://{}", has_tls ? "https" : "http", address.text());
}

Task<> load_keys(Parts& parts) {
  const auto revoked = co_await parts.keys.load();
  for (const auto& key : revoked) spawn(parts.executor, parts.sessions.end_work_of(key));
}

Task<> tend(Parts& parts, std::stop_token leaving) {
  Membership& members = parts.cluster.members;
  while (!leaving.stop_requested()) {
    try {
      if (members.may_remove_others()) co_await members.store().remove_expired();
      co_await parts.sessions.tend();
      co_await parts.storage->usage().settle_leftovers();
    } catch (const Error& failure) {
      spdlog::debug("lost replicas' work was not looked for: {}", failure.what());
    }
    co_await members.changed().wait(after(2 * members.heartbeat_period()), leaving);
  }
}

// The others see it by their next heartbeat in any case.
Task<> announce_state(Cluster& cluster, Replica::State state) {
  cluster.members.set_state(state);
  try {
    co_await cluster.members.refresh();
    co_await cluster.peers.announce_change();
  } catch (const Error& failure) {
    spdlog::warn("the other replicas were not told that this one stops: {}", failure.what());
  }
}

}  // namespace

Task<> require_same_secrets(Parts& parts, const Reloader& reloader) {
  return parts.cluster.members.store().require_same_secrets(jwt_digest(parts, reloader));
}

Task<> join_replicas(Parts& parts, const Reloader& reloader, std::uint16_t port, std::stop_token leaving) {
  Cluster& cluster = parts.cluster;
  const std::string url = co_await own_url(parts, reloader.tls() != nullptr, port);
  const Replica self{.instance_id = parts.data.instance_id(), .url = url};
  const Membership::Hooks hooks{
      .describe =
          [&parts, &reloader, own_certificate = cluster.peers.fingerprint()](Replica& described) {
            described.room = parts.sessions.room();
            described.certificate =
                reloader.tls() != nullptr ? reloader.tls()->fingerprint() : own_certificate;
            described.jwt_digest = jwt_digest(parts, reloader);
          },
      .load_keys = [&parts] { return load_keys(parts); },
      .on_lease_lost = [&parts] { parts.sessions.give_up_all(); },
      .on_replica_lost =
          [&parts](const std::string& instance_id) {
            spawn(parts.executor, parts.launcher->sweep(instance_id));
          }};
  co_await require_same_secrets(parts, reloader);
  co_await cluster.members.join(self, hooks);
  spawn(parts.executor, cluster.members.keep_lease(leaving));
  co_await cluster.peers.announce_change();
  co_await cluster.members.refresh();  // for a key that was changed before the others knew of this one
  spawn(parts.executor, tend(parts, leaving));
  if (!cluster.members.others().empty() && parts.config.storage.files_dir.empty() &&
      parts.config.s3.url.empty())
    spdlog::warn("replicas must share their files. Set [storage] files_dir to a shared folder, or set [s3].");
}

Task<> drain_replica(Parts& parts, net::HttpServer& server, Deadline deadline, std::stop_token hurry) {
  Cluster& cluster = parts.cluster;
  co_await announce_state(cluster, Replica::State::kDraining);
  co_await parts.sessions.drain(deadline, hurry);
  co_await announce_state(cluster, Replica::State::kLeft);
  for (const auto& browser : parts.sessions.browsers().all()) browser->disconnect();
  if (!cluster.members.has_successor()) co_return;

  // A balancer that finds the port shut tries another replica.
  server.stop_listening();
  deadline = std::max(deadline, after(kTimeForMovedTurns));
  for (bool goes_on = true; goes_on;) {
    goes_on = co_await sleep_for(seconds(0.1), hurry);
    goes_on =
        goes_on && Clock::now() < deadline && server.requests_under_way() > cluster.peers.links_served();
  }
}

Task<> leave_replicas(Parts& parts) {
  co_await parts.cluster.peers.stop();
  try {
    co_await parts.cluster.members.store().leave();
    co_await parts.storage->usage().settle_leftovers();
  } catch (const Error& failure) {
    spdlog::warn("this replica stays on the roll until its lease runs out: {}", failure.what());
  }
}

}  // namespace glovebox::gateway

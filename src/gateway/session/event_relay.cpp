#include "glovebox/gateway/session/event_relay.hpp"

#include <spdlog/spdlog.h>

namespace glovebox::gateway {
namespace {

// For more than this in one commit, a watcher is only told to read the database.
constexpr std::size_t kMostRelayedBytes = std::size_t{256} * 1024;

}  // namespace

EventRelay::EventRelay(Executor executor, Cluster& cluster, EventFeed& feed,
                       std::function<bool(SessionKey)> is_here)
    : executor_(std::move(executor)), cluster_(cluster), feed_(feed), is_here_(std::move(is_here)) {
  feed.on_publish = [this](SessionKey session, const std::vector<StoredEvent>& events) {
    send(session, events);
  };
  cluster.peers.on("watch", [this](std::string sender, Json sessions) {
    return take_watch(std::move(sender), std::move(sessions));
  });
  cluster.peers.on("events",
                   [this](const std::string&, Json message) { return take_events(std::move(message)); });
}

void EventRelay::follow(SessionKey session) {
  if (!cluster_.members.is_shared() || is_here_(session) || watched_.contains(session)) return;
  note_watched(session);
  spawn(executor_, begin_watching({session}));
}

void EventRelay::add_watcher(SessionKey session, const std::string& replica_id) {
  watchers_[session][replica_id] = after(5 * cluster_.members.heartbeat_period());
}

// It counts for less long here than there.
void EventRelay::note_watched(SessionKey session) {
  watched_[session] = after(2 * cluster_.members.heartbeat_period());
}

Task<> EventRelay::renew() {
  const auto is_over = [now = Clock::now()](const auto& watch) { return watch.second < now; };
  std::erase_if(watched_, is_over);
  for (auto& session : watchers_) std::erase_if(session.second, is_over);
  std::erase_if(watchers_, [](const auto& session) { return session.second.empty(); });

  std::vector<SessionKey> sessions = feed_.sessions_with_readers();
  std::erase_if(sessions, is_here_);
  if (sessions.empty()) co_return;
  for (const SessionKey session : sessions) note_watched(session);
  for (const Replica& other : cluster_.members.others()) {
    if (cluster_.members.is_owner(other.replica_id)) cluster_.peers.tell(other.replica_id, "watch", sessions);
  }
  co_await poll(std::move(sessions));
}

void EventRelay::send(SessionKey session, const std::vector<StoredEvent>& events) {
  const auto watching = watchers_.find(session);
  if (watching == watchers_.end()) return;
  std::size_t bytes = 0;
  for (const StoredEvent& event : events) bytes += event.data.size();
  Json message = {{"session", session}, {"last_id", events.back().id}, {"events", Json::array()}};
  for (const StoredEvent& event : events) {
    if (bytes <= kMostRelayedBytes)
      message["events"].push_back({event.id, event.turn_id, event.name, event.data});
  }
  for (const auto& watcher : watching->second) cluster_.peers.tell(watcher.first, "events", message);
}

Task<Json> EventRelay::take_watch(std::string sender, Json sessions) {
  for (const Json& session : sessions) add_watcher(session.get<SessionKey>(), sender);
  co_return Json();
}

Task<Json> EventRelay::take_events(Json message) {
  std::vector<StoredEvent> events;
  for (const Json& event : message.at("events"))
    events.push_back({event.at(0), event.at(1), event.at(2), event.at(3)});
  feed_.take(integer_member(message, "session"), std::move(events));
  feed_.advance(integer_member(message, "session"), integer_member(message, "last_id"));
  co_return Json();
}

// The poll finds what was committed before the owner knew of the watch.
Task<> EventRelay::begin_watching(std::vector<SessionKey> sessions) {
  const Json request = sessions;
  co_await cluster_.peers.ask_all("watch", request);
  co_await poll(std::move(sessions));
}

Task<> EventRelay::poll(std::vector<SessionKey> sessions) {
  try {
    const auto last_ids = co_await cluster_.members.store().last_event_ids(sessions);
    for (const SessionKey session : sessions) {
      if (!last_ids.contains(session)) feed_.close(session);
    }
    for (const auto& [session, last_id] : last_ids) feed_.advance(session, last_id);
  } catch (const Error& failure) {
    spdlog::debug("a poll for events failed: {}", failure.what());
  }
}

}  // namespace glovebox::gateway

#pragma once

#include <map>

#include "glovebox/gateway/cluster/peers.hpp"
#include "glovebox/gateway/session/event_feed.hpp"

namespace glovebox::gateway {

// Serves readers whose session is at another replica. The owner sends each commit's events to the replicas
// that watch. That only saves time: a poll of the database finds whatever did not come.
class EventRelay {
 public:
  // `is_here` says whether this replica commits the session's events itself.
  EventRelay(Executor executor, Cluster& cluster, EventFeed& feed, std::function<bool(SessionKey)> is_here);

  // For a new reader.
  void follow(SessionKey session);
  // A replica that sends a command watches that session. These are the two ends of that.
  void add_watcher(SessionKey session, const std::string& replica_id);
  void note_watched(SessionKey session);
  // Call it with each heartbeat. It renews this replica's watches, ends others' old ones, and polls.
  Task<> renew();

 private:
  void send(SessionKey session, const std::vector<StoredEvent>& events);
  Task<Json> take_watch(std::string sender, Json sessions);
  Task<Json> take_events(Json message);
  Task<> begin_watching(std::vector<SessionKey> sessions);
  Task<> poll(std::vector<SessionKey> sessions);

  Executor executor_;
  Cluster& cluster_;
  EventFeed& feed_;
  std::function<bool(SessionKey)> is_here_;
  std::map<SessionKey, std::map<std::string, Deadline>> watchers_;
  std::map<SessionKey, Deadline> watched_;
};

}  // namespace glovebox::gateway

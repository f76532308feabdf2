#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "glovebox/base/weak_registry.hpp"
#include "glovebox/gateway/store/session_store.hpp"

namespace glovebox::gateway {

// The latest committed events of a session that has readers.
struct RecentEvents {
  std::deque<StoredEvent> events;
  std::size_t bytes = 0;
  std::int64_t last_id = 0;
  bool closed = false;
  Signal changed;
};

// A cursor in one session's log. One that keeps up is served from memory, and any other from the database.
class EventReader {
 public:
  EventReader(SessionStore& store, SessionKey session, std::shared_ptr<RecentEvents> recent,
              std::int64_t after_id)
      : store_(store), session_(session), recent_(std::move(recent)), cursor_(after_id) {}

  // The next events, each once and in order. None at the deadline, on a stop, or once the log is closed.
  Task<std::vector<StoredEvent>> next(Deadline deadline, std::stop_token stop);
  // The session was erased, or the gateway is stopping.
  [[nodiscard]] bool is_closed() const { return recent_->closed; }

 private:
  Task<std::optional<std::vector<StoredEvent>>> read_stored(Deadline deadline, std::stop_token stop);

  SessionStore& store_;
  SessionKey session_;
  std::shared_ptr<RecentEvents> recent_;
  std::int64_t cursor_;
  bool caught_up_ = false;
};

// Wakes the readers of each session's log. It keeps nothing for a session that has no reader.
class EventFeed {
 public:
  explicit EventFeed(SessionStore& store) : store_(store) {}

  EventReader read(SessionKey session, std::int64_t after_id);
  // The events must be committed.
  void publish(SessionKey session, std::vector<StoredEvent> events);
  // The same for events that another replica has committed. They may come late, twice or not at all.
  void take(SessionKey session, std::vector<StoredEvent> events);
  // The log has come this far, so readers that are behind turn to the database.
  void advance(SessionKey session, std::int64_t last_id);
  [[nodiscard]] std::vector<SessionKey> sessions_with_readers() const { return recent_.keys(); }
  void close(SessionKey session);
  void close_all();

  // Hears of all that is published here.
  std::function<void(SessionKey, const std::vector<StoredEvent>&)> on_publish;

 private:
  SessionStore& store_;
  WeakRegistry<SessionKey, RecentEvents> recent_;
  bool closed_ = false;
};

}  // namespace glovebox::gateway

#pragma once

#include <vector>

#include "connection.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// The writer's side of the tables `events` and `staged_events`. While commits are shared in SQLite, text is
// staged, so that all sessions write one page, and is moved in bulk.
class EventWriter {
 public:
  // The database refuses an id that the session has. Returns the bytes that count towards storage_mb.
  std::int64_t add(Connection& db, SessionKey session, const std::vector<StoredEvent>& events);

 private:
  void move_staged(Connection& db);

  Deadline next_move_;
  Deadline busy_until_;
  bool may_have_staged_ = false;
};

std::int64_t last_event_of(Connection& db, SessionKey session);
// As SessionStore::read_events.
std::vector<StoredEvent> page_of_events(Connection& db, SessionKey session, std::int64_t after_id);

}  // namespace glovebox::gateway

#include "glovebox/gateway/session/event_feed.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxRecentEvents = 64;
constexpr std::size_t kMaxRecentBytes = std::size_t{64} * 1024;

void forget_events(RecentEvents& recent) {
  recent.events.clear();
  recent.bytes = 0;
}

void close_for_readers(RecentEvents& recent) {
  recent.closed = true;
  recent.changed.notify();
}

}  // namespace

Task<std::vector<StoredEvent>> EventReader::next(Deadline deadline, std::stop_token stop) {
  std::vector<StoredEvent> events;
  while (events.empty()) {
    const std::deque<StoredEvent>& recent = recent_->events;
    const bool behind = cursor_ < recent_->last_id;
    if (behind && !recent.empty() && recent.front().id <= cursor_ + 1) {
      events.assign(recent.begin() + (cursor_ + 1 - recent.front().id), recent.end());
    } else if (behind || !caught_up_) {
      auto stored = co_await read_stored(deadline, stop);
      if (!stored) {
        recent_->closed = true;
        break;
      }
      events = std::move(*stored);
      caught_up_ = events.empty();
    } else {
      if (recent_->closed) break;
      const bool changed = co_await recent_->changed.wait(deadline, stop);
      if (!changed) break;
    }
  }
  if (!events.empty()) cursor_ = events.back().id;
  co_return events;
}

// It waits through an outage of the database for as long as it would wait for an event.
Task<std::optional<std::vector<StoredEvent>>> EventReader::read_stored(Deadline deadline,
                                                                       std::stop_token stop) {
  for (;;) {
    try {
      co_return co_await store_.read_events(session_, cursor_);
    } catch (const Error& failure) {
      if (!may_pass(failure) || Clock::now() >= deadline || stop.stop_requested() || is_closed()) throw;
    }
    co_await sleep_for(kStorageRetryPause, stop);
  }
}

EventReader EventFeed::read(SessionKey session, std::int64_t after_id) {
  auto recent = recent_.find_or_make(session);
  recent->closed |= closed_;
  return {store_, session, std::move(recent), after_id};
}

void EventFeed::publish(SessionKey session, std::vector<StoredEvent> events) {
  if (on_publish && !events.empty()) on_publish(session, events);
  take(session, std::move(events));
}

void EventFeed::take(SessionKey session, std::vector<StoredEvent> events) {
  const auto recent = recent_.find(session);
  if (!recent || events.empty() || events.back().id <= recent->last_id) return;
  // A commit that was reported as failed may still have been made.
  if (events.front().id != recent->last_id + 1) forget_events(*recent);
  for (StoredEvent& event : events) {
    recent->last_id = event.id;
    recent->bytes += event.data.size();
    recent->events.push_back(std::move(event));
  }
  for (; recent->events.size() > kMaxRecentEvents || recent->bytes > kMaxRecentBytes;
       recent->events.pop_front()) {
    recent->bytes -= recent->events.front().data.size();
  }
  recent->changed.notify();
}

void EventFeed::advance(SessionKey session, std::int64_t last_id) {
  const auto recent = recent_.find(session);
  if (!recent || last_id <= recent->last_id) return;
  forget_events(*recent);
  recent->last_id = last_id;
  recent->changed.notify();
}

void EventFeed::close(SessionKey session) {
  if (const auto recent = recent_.find(session)) close_for_readers(*recent);
}

void EventFeed::close_all() {
  closed_ = true;
  for (const auto& recent : recent_.all()) close_for_readers(*recent);
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/session/event_feed.hpp"

#include "scratch_storage.hpp"

namespace glovebox::gateway {
namespace {

Changes events_from(std::int64_t first, std::int64_t last) {
  Changes changes;
  for (std::int64_t id = first; id <= last; ++id) changes.events.push_back({id, "t", "text", "{}"});
  return changes;
}

}  // namespace

ASYNC_TEST(EventFeed, AReaderThatFallsBehindMissesNothing) {
  const ScratchStorage storage(executor);
  SessionStore& store = storage->sessions();
  const NewSession fields{.owner = {"ada"}, .settings = Json::object()};
  const SessionRecord session = co_await store.create(fields);
  EventFeed feed(store);
  EventReader reader = feed.read(session.key, 0);
  std::int64_t seen = 0;
  for (const std::int64_t last : {3, 1000, 1001, 1060}) {
    const Changes changes = events_from(seen + 1, last);
    co_await store.commit(session, changes);
    feed.publish(session.key, changes.events);
    while (seen < last) {
      const auto events = co_await reader.next(kNever, std::stop_token());
      for (const StoredEvent& event : events) EXPECT_EQ(event.id, ++seen);
    }
  }
  const auto more = co_await reader.next(Clock::now(), std::stop_token());
  EXPECT_THAT(more, IsEmpty());
}

}  // namespace glovebox::gateway

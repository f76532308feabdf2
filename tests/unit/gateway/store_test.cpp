#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/session/event_feed.hpp"
#include "scratch_storage.hpp"

namespace glovebox::gateway {
namespace {

struct OpenStore {
  explicit OpenStore(const Executor& executor) : storage(executor) {}

  Task<SessionRecord> create_session() {
    return store.create({.owner = {"ada"}, .settings = Json::object()});
  }

  ScratchStorage storage;
  SessionStore& store = storage->sessions();
};

Changes events_from(std::int64_t first, std::int64_t last) {
  Changes changes;
  for (std::int64_t id = first; id <= last; ++id) changes.events.push_back({id, "t", "text", "{}"});
  return changes;
}

}  // namespace

ASYNC_TEST(Store, ACommitWithARepeatedCallKeepsNothing) {
  OpenStore open(executor);
  const SessionRecord session = co_await open.create_session();
  Changes changes = events_from(1, 1);
  changes.journal = {{"t", "call", "same", "{}"}, {"t", "call", "same", "{}"}};
  const std::string error = co_await error_of_task(open.store.commit(session, changes));
  const std::int64_t last = co_await open.store.last_event_id(session.key);
  EXPECT_THAT(error, StartsWith("storage_failed"));
  EXPECT_THAT(error, Not(HasSubstr("journal")));
  EXPECT_EQ(last, 0);
}

ASYNC_TEST(EventFeed, AReaderThatFallsBehindMissesNothing) {
  OpenStore open(executor);
  const SessionRecord session = co_await open.create_session();
  EventFeed feed(open.store);
  EventReader reader = feed.read(session.key, 0);
  std::int64_t seen = 0;
  for (const std::int64_t last : {3, 1000, 1001, 1060}) {
    const Changes changes = events_from(seen + 1, last);
    co_await open.store.commit(session, changes);
    feed.publish(session.key, changes.events);
    while (seen < last) {
      const auto events = co_await reader.next(kNever, std::stop_token());
      for (const StoredEvent& event : events) EXPECT_EQ(event.id, ++seen);
    }
  }
  const auto more = co_await reader.next(Clock::now(), std::stop_token());
  EXPECT_THAT(more, IsEmpty());
}

ASYNC_TEST(FileIndex, KeepsNamesApartAndHoldsTheQuota) {
  OpenStore open(executor);
  const SessionRecord session = co_await open.create_session();
  FileIndex& index = open.storage->files();
  WorkspaceEntry file{.path = "d/a.txt", .content = "b", .size = 4};
  co_await index.put(session.key, file, true, 10);
  const FilePlacement second = co_await index.put(session.key, file, true, 10);
  EXPECT_EQ(second.file.path, "d/a (2).txt");
  const std::string third = co_await error_of_task(index.put(session.key, file, true, 10));
  EXPECT_THAT(third, StartsWith("too_large"));
  file.path = "d";
  const std::string folder = co_await error_of_task(index.put(session.key, file, false, 100));
  EXPECT_THAT(folder, StartsWith("conflict"));
}

TEST(WorkspacePath, StaysInsideTheWorkspace) {
  EXPECT_EQ(workspace_path("/workspace/./a/b..c"), "a/b..c");
  for (const char* bad : {"", "..", "a/../../b", "/etc/passwd", "a//b", "a/", "a\\b", "a\nb", "\xFF"})
    EXPECT_THAT(error_of([bad] { workspace_path(bad); }), StartsWith("invalid_request")) << bad;
}

}  // namespace glovebox::gateway

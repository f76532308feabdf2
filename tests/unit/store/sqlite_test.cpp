#include <SQLiteCpp/SQLiteCpp.h>

#include "contract.hpp"
#include "gateway/store/sqlite/sqlite_storage.hpp"
#include "glovebox/base/files.hpp"

namespace glovebox::gateway {
namespace {

// What only SQLite promises, and what a test can arrange only with SQL.
class Sqlite : public StorageTest {
 protected:
  [[nodiscard]] std::filesystem::path file() const { return folder() / "db"; }
  [[nodiscard]] SQLite::Database connect() const { return {file().string(), SQLite::OPEN_READWRITE}; }

  [[nodiscard]] bool files_hold(std::string_view text) const {
    return (read_file(file()) + read_file(file().string() + "-wal")).find(text) != std::string::npos;
  }

  SessionRecord session_with_a_turn() {
    SessionRecord session = create();
    commit(session, {.turns = {{"t", Json::object(), Idempotency{"once", "hash"}, "", {{"intent", "go"}}}}});
    return session;
  }

  bool would_resume(const SessionRecord& session) {
    return !head_of(session).unfinished.at(0).full_request.is_null();
  }

 private:
  std::unique_ptr<Storage> open(const Sealer& sealer) override {
    return open_sqlite_storage(executor(), file(), sealer, false);
  }
};

}  // namespace

TEST_F(Sqlite, ANewDatabaseIsPrivateAndHasHadEveryMigration) {
  namespace fs = std::filesystem;
  const fs::directory_iterator migrations(GLOVEBOX_SOURCE_DIR "/src/gateway/store/sqlite/migrations");
  EXPECT_EQ(connect().execAndGet("PRAGMA user_version").getInt(), std::distance(migrations, {}));
  EXPECT_EQ(fs::status(file()).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_F(Sqlite, ANewerDatabaseIsRefusedAndLeftAsItIs) {
  close();
  connect().exec("PRAGMA user_version = 999");
  const std::string before = read_file(file());
  EXPECT_THAT(error_of([this] { reopen(); }), HasSubstr("has format 999"));
  EXPECT_TRUE(read_file(file()) == before);
}

TEST_F(Sqlite, AnErasureThatACrashCutShortIsHiddenAndThenFinished) {
  const SessionRecord session = session_with_a_turn();
  commit(session, {.events = {{1, "t", "start", R"("spoken aloud")"}}});
  connect().exec("UPDATE sessions SET key_id = 'erased'; UPDATE turns SET done_event = 0");
  reopen();
  EXPECT_FALSE(await(sessions().find({"ada"}, session.session_id)));
  EXPECT_FALSE(await(sessions().read_events(session.key, 0)));
  EXPECT_THAT(await(sessions().sessions_with_unfinished_turns()), IsEmpty());
  await(sessions().purge_erased());
  EXPECT_FALSE(files_hold("spoken aloud"));
}

TEST_F(Sqlite, WritesThatAreDroppedInALongFailureAreCounted) {
  SQLite::Database other = connect();
  other.exec("BEGIN IMMEDIATE");
  for (int count = 0; count < 10'005; ++count)
    storage().sandboxes().add({.sandbox_id = std::to_string(count)});
  await(run_until([this] { return storage().load().dropped == 5; }));
  EXPECT_EQ(storage().load().queued, 10'000);
  other.exec("ROLLBACK");
  await(run_until([this] { return storage().load().queued == 0; }));
}

TEST_F(Sqlite, TheFilesHoldNoSecretInClearAndNothingThatWasPurged) {
  const std::string secret = "sesame-sesame";
  const Json wrapped = {{"value", secret}};
  const SessionRecord session = await(sessions().create({{"ada"}, {{"profile", "work"}}, "work", wrapped}));
  storage().recordings().put({{{"ada"}, "site", secret, secret, secret}, wrapped});
  storage().sandboxes().add({.sandbox_id = "box", .output = secret});
  commit(session, {.turns = {{.turn_id = "t", .full_request = wrapped}},
                   .events = {{1, "t", "text", R"("spoken aloud")"}},
                   .browser_state = secret,
                   .profile_state = secret,
                   .screenshots = {{"c", secret}}});
  EXPECT_FALSE(files_hold(secret));
  EXPECT_TRUE(files_hold("spoken aloud"));
  await(sessions().erase(session.key));
  await(sessions().purge_erased());
  EXPECT_FALSE(files_hold("spoken aloud"));
}

TEST_F(Sqlite, ALockedDatabaseRefusesWritesAndKeepsThoseThatWereQueued) {
  const SessionRecord session = create();
  SQLite::Database other = connect();
  other.exec("BEGIN IMMEDIATE");
  storage().audit().add("kind", Json::object(), 9);
  try {
    create();
    ADD_FAILURE() << "The write went through the lock.";
  } catch (const Error& failure) {
    EXPECT_TRUE(may_pass(failure));
  }
  EXPECT_THAT(failure_of(sessions().require_writable()), HasSubstr("locked"));
  EXPECT_EQ(head_of(session).record.key, session.key);
  other.exec("ROLLBACK");
  await(sessions().require_writable());
  EXPECT_THAT(await(storage().audit().list("", kNewest, 9)), SizeIs(1));
}

TEST_F(Sqlite, AnIdempotencyKeyLastsADay) {
  session_with_a_turn();
  const auto age_by = [this](std::int64_t ms) {
    connect().exec("UPDATE turns SET created_ms = created_ms - " + std::to_string(ms));
  };
  age_by(SessionStore::kIdempotencyMs / 24 * 23);
  EXPECT_TRUE(await(sessions().find_idempotent_turn({"ada"}, "once")));
  age_by(SessionStore::kIdempotencyMs / 24);
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"ada"}, "once")));
}

TEST_F(Sqlite, NoTurnResumesAfterTheMachineWentDownWithUnsyncedCommits) {
  const SessionRecord session = session_with_a_turn();
  reopen();
  EXPECT_TRUE(would_resume(session));
  close();
  connect().exec("INSERT INTO facts VALUES ('unsynced_boot', 'an earlier boot')");
  reopen();
  EXPECT_FALSE(would_resume(session));
}

TEST_F(Sqlite, ACopyNamesItsBlobsAndResumesNoTurn) {
  const SessionRecord session = session_with_a_turn();
  await(storage().files().put(session.key, {.path = "a", .content = "blob"}, false, 9));
  const SqliteSnapshot snapshot = copy_sqlite_storage(file(), folder() / "copy");
  EXPECT_THAT(snapshot, testing::FieldsAre(1, 1, ElementsAre(Pair(session.key, "blob"))));
  EXPECT_TRUE(would_resume(session));
  close();
  std::filesystem::rename(folder() / "copy", file());
  reopen();
  EXPECT_FALSE(would_resume(session));
}

}  // namespace glovebox::gateway

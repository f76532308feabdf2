#include "contract.hpp"
#include "gateway/store/postgres/postgres_connection.hpp"
#include "servers.hpp"

namespace glovebox::gateway {
namespace {

// What holds between two replicas of one database.
class Postgres : public StorageTest {
 protected:
  void SetUp() override {
    StorageTest::SetUp();
    other_ = open(Sealer("key"));
    await(here().join({.replica_id = "a", .instance_id = "folder of a", .jwt_digest = "jwt"}, seconds(600)));
    await(there().join({.replica_id = "b", .instance_id = "folder of b", .jwt_digest = "jwt"}, seconds(600)));
  }

  std::unique_ptr<Storage> open(const Sealer& sealer) override {
    return open_postgres_storage(executor(), postgres_for(folder()), sealer);
  }

  Storage& other() { return *other_; }
  ReplicaStore& here() { return *storage().replicas(); }
  ReplicaStore& there() { return *other_->replicas(); }

  void edit(const std::string& statements) {
    PostgresConnection db(postgres_for(folder()), "test", seconds(30));
    db.begin(Connection::Transaction::kWrite);
    db.run_script(statements);
    db.commit();
  }

  SessionRecord owned_session() {
    SessionRecord session = create();
    session.lease = await(here().claim(session.key));
    return session;
  }

  void lose_this_replica() {
    edit("UPDATE replicas SET expires_at = now() - interval '1 s' WHERE replica_id = 'a'");
    await(there().remove_expired());
  }

  // The other replica has ended this one's connections, which it may find out in the middle of a commit.
  template <typename Write>
  std::string refusal_of(Write write) {
    std::string first = failure_of(write());
    if (!first.starts_with("storage_failed")) return first;
    return failure_of(write());
  }

 private:
  std::unique_ptr<Storage> other_;
};

Changes one_event(std::int64_t id) {
  return {.events = {{id, "t", "text", "{}"}}};
}

Changes one_turn(const std::string& turn_id) {
  return {.turns = {{turn_id, Json::object(), Idempotency{"once", "hash"}}}};
}

}  // namespace

TEST_F(Postgres, ASessionIsTakenOnlyFromAReplicaThatWasRemoved) {
  const SessionRecord session = owned_session();
  commit(session, one_turn("t"));
  await(there().remove_expired());
  EXPECT_THAT(failure_of(there().claim(session.key)), StartsWith("session_moved"));
  EXPECT_THAT(await(there().orphans({})), IsEmpty());
  EXPECT_EQ(await(there().owner_of(session.session_id)), "a");

  lose_this_replica();
  EXPECT_THAT(await(there().orphans({})), SizeIs(1));
  EXPECT_THAT(await(there().orphans({session.key})), IsEmpty());
  EXPECT_GT(await(there().claim(session.key)).epoch, session.lease.epoch);
}

TEST_F(Postgres, ARemovedReplicaCanWriteNothingOfItsSessions) {
  const SessionRecord session = owned_session();
  const Changes event = one_event(1);
  lose_this_replica();
  EXPECT_THAT(refusal_of([&] { return sessions().commit(session, event); }), StartsWith("session_moved"));
  EXPECT_THAT(failure_of(sessions().put_state_part(session, 1, "bytes")), StartsWith("session_moved"));
  EXPECT_THAT(failure_of(storage().files().put(session.key, {.path = "a"}, false, 9)),
              StartsWith("session_moved"));
  EXPECT_THAT(failure_of(here().claim(session.key)), StartsWith("session_moved"));
  EXPECT_THAT(await(other().sessions().last_event_id(session.key)), 0);
}

TEST_F(Postgres, ACommitOfAnEarlierEpochIsRefused) {
  const SessionRecord earlier = owned_session();
  SessionRecord later = earlier;
  later.lease = await(here().claim(earlier.key));
  EXPECT_THAT(failure_of(sessions().commit(earlier, one_event(1))), StartsWith("session_moved"));
  commit(later, one_event(1));
  await(here().release(later.key));
  EXPECT_THAT(failure_of(sessions().commit(later, one_event(2))), StartsWith("session_moved"));
  EXPECT_EQ(await(there().claim(later.key)).replica_id, "b");
}

TEST_F(Postgres, ACommitThatIsSentAgainIsMadeOnce) {
  const SessionRecord session = owned_session();
  for (const std::int64_t number : {1, 1, 2, 1})
    commit(session, {.journal = {{"t", "message", "", std::to_string(number)}}, .number = number});
  EXPECT_THAT(each(await(sessions().load_memory(session)).journal, &JournalRow::entry),
              ElementsAre("1", "2"));
}

TEST_F(Postgres, AnIdempotencyKeyMakesOneTurnAcrossReplicas) {
  commit(create(), one_turn("first"));
  EXPECT_THAT(failure_of(other().sessions().commit(create(), one_turn("second"))), StartsWith("conflict"));
  await(other().sessions().commit(create({"bob"}), one_turn("third")));
}

TEST_F(Postgres, OnlyALostReplicasReservationsAreLeftovers) {
  const UsageLine line{"2030-01-01", {"ada"}, "model"};
  await(storage().usage().reserve(line, {100, 1}, {}));
  await(other().usage().reserve(line, {7, 1}, {}));
  await(other().usage().settle_leftovers());
  EXPECT_EQ(await(other().usage().total({})).unconfirmed.tokens, 0);
  lose_this_replica();
  await(other().usage().settle_leftovers());
  EXPECT_EQ(await(other().usage().total({})).unconfirmed.tokens, 100);
}

TEST_F(Postgres, ABrowserKeepsItsHomeUntilThatIsGone) {
  EXPECT_EQ(await(here().home_of_browser("brw", "a")), "a");
  EXPECT_EQ(await(there().home_of_browser("brw", "b")), "a");
  await(here().renew({.replica_id = "a", .state = Replica::State::kLeft}, seconds(600)));
  EXPECT_EQ(await(there().home_of_browser("brw", "b")), "b");
}

TEST_F(Postgres, OtherSecretsAndANewerFormatAreRefused) {
  await(here().require_same_secrets("jwt"));
  EXPECT_THAT(failure_of(there().require_same_secrets("another")), HasSubstr("jwt_secret"));
  EXPECT_THAT(failure_of(open(Sealer("another"))->replicas()->require_same_secrets("jwt")),
              HasSubstr("storage_key"));
  edit("UPDATE facts SET value = '999' WHERE name = 'format'");
  EXPECT_THAT(error_of([this] { reopen(); }), HasSubstr("has format 999"));
}

TEST_F(Postgres, ANameThatIsNoTextFindsNothing) {
  for (const std::string& name : {std::string("a\0b", 3), std::string("\xFF")})
    EXPECT_FALSE(await(sessions().find({"ada"}, name)));
}

}  // namespace glovebox::gateway

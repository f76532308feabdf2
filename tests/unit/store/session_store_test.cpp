#include "contract.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::gateway {
namespace {

Changes text_events(std::int64_t first, std::int64_t last, const std::string& data = "{}") {
  Changes changes;
  for (std::int64_t id = first; id <= last; ++id) changes.events.push_back({id, "t", "text", data});
  return changes;
}

NewTurn turn_named(const std::string& turn_id) {
  return {
      .turn_id = turn_id, .request = {{"intent", "do " + turn_id}}, .full_request = {{"secret", turn_id}}};
}

JournalRow result_row(const std::string& turn_id, const std::string& call_id, const Json& result) {
  return {turn_id, "result", call_id, to_text({{"result", result}})};
}

}  // namespace

TEST_P(StorageContract, ASessionIsFoundAsItWasMade) {
  const Json settings = {{"model", "m"}};
  const Json secrets = {{"pin", "1234"}};
  const SessionRecord made = await(sessions().create({{"ada", "bob"}, settings, "", secrets}));
  EXPECT_THAT(made.session_id, StartsWith("ses_"));
  reopen();
  const SessionRecord found = present(await(sessions().find({"ada", "bob"}, made.session_id)));
  EXPECT_EQ(found.key, made.key);
  EXPECT_EQ(found.owner, made.owner);
  EXPECT_EQ(found.settings, settings);
  EXPECT_EQ(found.created_ms, made.created_ms);
  EXPECT_EQ(head_of(made).secrets, secrets);
  EXPECT_EQ(failure_of(sessions().require_writable()), "none");

  commit(made, {.settings = Json{{"model", "n"}}, .secrets = Json{{"pin", "0"}}});
  EXPECT_EQ(head_of(made).record.settings["model"], "n");
  EXPECT_EQ(head_of(made).secrets["pin"], "0");
}

TEST_P(StorageContract, ASubjectSeesOnlyItsOwnSessionsAndAKeySeesItsSubjects) {
  const SessionRecord adas = create({"ada"});
  const SessionRecord bobs = create({"ada", "bob"});
  const SessionRecord cats = create({"ada", "cat"});
  create({"eve", "bob"});
  commit(bobs, {.events = {{1, "t", "approval", R"({"approval_id": "apr"})"}}});
  const auto listed = [this](const CallerId& caller, SessionKey before, int limit) {
    return each(await(sessions().list(caller, before, limit)), &SessionRecord::key);
  };
  EXPECT_THAT(listed({"ada"}, kNewest, 2), ElementsAre(cats.key, bobs.key));
  EXPECT_THAT(listed({"ada"}, bobs.key, 2), ElementsAre(adas.key));
  EXPECT_THAT(listed({"ada", "bob"}, kNewest, 9), ElementsAre(bobs.key));
  EXPECT_FALSE(await(sessions().find({"ada", "bob"}, adas.session_id)));
  for (const CallerId& caller : {CallerId{"ada"}, {"ada", "bob"}}) {
    EXPECT_TRUE(await(sessions().find(caller, bobs.session_id)));
    EXPECT_EQ(present(await(sessions().find_by_approval(caller, "apr"))).key, bobs.key);
  }
  for (const CallerId& caller : {CallerId{"eve"}, {"eve", "bob"}, {"ada", "cat"}}) {
    EXPECT_FALSE(await(sessions().find(caller, bobs.session_id)));
    EXPECT_FALSE(await(sessions().find_by_approval(caller, "apr")));
  }
}

TEST_P(StorageContract, TheStreamedTextOfManySessionsIsReadWholeAndInOrder) {
  constexpr std::int64_t kEvents = 3000;
  const std::vector<SessionRecord> streaming = {create(), create(), create(), create()};
  for (std::int64_t id = 1; id < kEvents; id += 100) {
    const auto text_of = [&](std::size_t at) { return text_events(id, id + 99, streaming[at].session_id); };
    if (id % 300 == 1) {
      for (std::size_t at = 0; at < streaming.size(); ++at) commit(streaming[at], text_of(at));
    } else {
      commit_side_by_side(streaming, text_of);
    }
    if (id == 2501) reopen();
  }
  for (const SessionRecord& session : streaming) {
    EXPECT_EQ(await(sessions().last_event_id(session.key)), kEvents);
    for (std::int64_t last = 0; last < kEvents;) {
      const std::vector<StoredEvent> page = events_of(session, last);
      ASSERT_THAT(page, Not(IsEmpty()));
      for (const StoredEvent& event : page) {
        ASSERT_EQ(event.id, ++last);
        ASSERT_EQ(event.data, session.session_id);
      }
    }
  }
}

TEST_P(StorageContract, AnAgentGetsOnlyTheGistOfWhatCameBeforeTheLastCompaction) {
  const SessionRecord session = create();
  const Json page = Json::array({{{"type", "text"}, {"text", std::string(50'000, 'x')}}});
  const std::string large = entry_text(journal::Message{journal::Role::kUser, page});
  const std::string compact = entry_text(journal::Compact{page});
  commit(session, {.journal = {{"t", "message", "", large, "its gist"},
                               {"t", "message", "", large},
                               {"t", "compact", "", compact, "its gist"},
                               {"t", "message", "", large, "its gist"}}});
  EXPECT_THAT(each(await(sessions().load_memory(session)).journal, &JournalRow::entry),
              ElementsAre("its gist", SizeIs(testing::Lt(100)), compact, large));
}

TEST_P(StorageContract, AKeysStoredBytesAreItsSubjectsTooAndFallWithAnErasure) {
  const SessionRecord adas = create({"ada"});
  const SessionRecord bobs = create({"ada", "bob"});
  commit(adas, {.journal = {{"t", "message", "", std::string(100, 'x')}}});
  commit(bobs, {.journal = {{"t", "message", "", std::string(20, 'x')}}});
  EXPECT_EQ(await(sessions().stored_bytes({"ada"})), 120);
  EXPECT_EQ(await(sessions().stored_bytes({"ada", "bob"})), 20);
  EXPECT_EQ(await(sessions().stored_bytes({"eve"})), 0);
  await(sessions().erase(bobs.key));
  EXPECT_EQ(await(sessions().stored_bytes({"ada"})), 100);
}

TEST_P(StorageContract, ACommitWithARepeatedCallOrEventKeepsNothing) {
  const SessionRecord session = create();
  commit(session, {.events = {{1, "t", "text", "{}"}}, .journal = {{"t", "call", "same", "{}"}}});
  const Changes repeats_call{.turns = {turn_named("t2")},
                             .events = {{2, "t", "text", "{}"}},
                             .journal = {{"t", "call", "same", "{}"}}};
  const Changes repeats_event{.turns = {turn_named("t2")},
                              .events = {{2, "t", "text", "{}"}, {1, "t", "say", "{}"}}};
  for (const Changes& changes : {repeats_call, repeats_event}) {
    const std::string failure = failure_of(sessions().commit(session, changes));
    EXPECT_THAT(failure, StartsWith("storage_failed"));
    EXPECT_THAT(failure, Not(HasSubstr("journal")));
    EXPECT_THAT(each(events_of(session), &StoredEvent::name), ElementsAre("text"));
    EXPECT_FALSE(await(sessions().find_turn(session.key, "t2")));
  }
  commit(create(), repeats_call);  // another session may have the same call id
}

TEST_P(StorageContract, TextThatSharedItsCommitCannotBeRepeated) {
  std::vector<SessionRecord> all(20);
  for (SessionRecord& session : all) session = create();
  commit_side_by_side(all, [](std::size_t) { return text_events(1, 2); });
  const Changes again = text_events(2, 3);
  for (const SessionRecord& session : all) {
    EXPECT_THAT(failure_of(sessions().commit(session, again)), StartsWith("storage_failed"));
    EXPECT_THAT(each(events_of(session), &StoredEvent::id), ElementsAre(1, 2));
  }
}

TEST_P(StorageContract, ACommitThatFailsSpoilsNoneThatWaitsBesideIt) {
  constexpr int kSessions = 20;
  const Changes good = text_events(1, 2);
  Changes bad = good;
  bad.events.push_back(bad.events.front());
  std::vector<SessionRecord> all(kSessions);
  for (SessionRecord& session : all) session = create();
  commit_side_by_side(all, [&](std::size_t at) { return at % 2 == 0 ? good : bad; });
  for (int at = 0; at < kSessions; ++at)
    EXPECT_EQ(await(sessions().last_event_id(all[at].key)), at % 2 == 0 ? 2 : 0);
}

TEST_P(StorageContract, EventsComeInOrderAPageAtATime) {
  const SessionRecord session = create();
  EXPECT_THAT(events_of(session), IsEmpty());
  const std::string data = R"({"b": 1.50, "a": "é"})";  // kept byte for byte
  commit(session, text_events(1, 300, data));
  commit(create(), text_events(1, 400));
  const auto first = events_of(session);
  ASSERT_THAT(first, SizeIs(SessionStore::kEventPageSize));
  for (std::int64_t at = 0; at < std::ssize(first); ++at) EXPECT_EQ(first[at].id, at + 1);
  EXPECT_EQ(first.back().data, data);
  EXPECT_EQ(first.back().turn_id, "t");
  EXPECT_THAT(each(events_of(session, 298), &StoredEvent::id), ElementsAre(299, 300));
  EXPECT_THAT(events_of(session, 300), IsEmpty());
  EXPECT_EQ(head_of(session).last_event_id, 300);

  commit(session, text_events(301, 303, to_text(std::string(SessionStore::kEventPageBytes / 2, 'x'))));
  EXPECT_THAT(each(events_of(session, 300), &StoredEvent::id), ElementsAre(301, 302));
}

TEST_P(StorageContract, ATurnIsQueuedThenStartedThenDone) {
  const SessionRecord session = create();
  const auto turn = [&] { return present(await(sessions().find_turn(session.key, "t1"))); };
  commit(session, {.turns = {turn_named("t1")}, .events = text_events(1, 2).events});
  EXPECT_FALSE(turn().started);
  EXPECT_EQ(turn().events_after, 2);
  EXPECT_EQ(turn().session_id, session.session_id);
  EXPECT_FALSE(await(sessions().find_turn(create().key, "t1")));

  commit(session, {.events = {{3, "t", "text", "{}"}, {4, "t1", "start", "{}"}, {5, "t1", "text", "{}"}}});
  EXPECT_TRUE(turn().started);
  EXPECT_EQ(turn().events_after, 3);
  EXPECT_FALSE(turn().done);
  EXPECT_THAT(each(await(sessions().sessions_with_unfinished_turns()), &SessionRecord::key),
              ElementsAre(session.key));

  commit(session, {.events = {{6, "t1", "done", R"({"status":"completed"})"}}});
  EXPECT_EQ(turn().done, R"({"status":"completed"})");
  EXPECT_THAT(head_of(session).unfinished, IsEmpty());
  EXPECT_THAT(await(sessions().sessions_with_unfinished_turns()), IsEmpty());
}

TEST_P(StorageContract, UnfinishedTurnsComeBackAsTheirLastCommitLeftThem) {
  const SessionRecord session = create();
  const Json progress = {{"files", {"a"}}};
  const Json checkpoint = {{"losses", 1}};
  commit(session,
         {.turns = {turn_named("queued"), turn_named("running"), turn_named("last")},
          .events = {{1, "running", "start", "{}"}, {2, "running", "approval", R"({"approval_id": "apr"})"}},
          .journal = {{"running", "call", "c1", "{}"}},
          .progress = {{"running", progress}},
          .checkpoints = {{"running", checkpoint}}});
  reopen();
  const auto turns = head_of(session).unfinished;
  ASSERT_THAT(each(turns, &UnfinishedTurn::turn_id), ElementsAre("running", "queued", "last"));
  EXPECT_THAT(each(turns, &UnfinishedTurn::started), ElementsAre(true, false, false));
  EXPECT_THAT(each(turns, &UnfinishedTurn::in_journal), ElementsAre(true, false, false));
  EXPECT_EQ(turns[0].request, turn_named("running").request);
  EXPECT_EQ(turns[0].full_request, turn_named("running").full_request);
  EXPECT_EQ(turns[0].progress, progress);
  EXPECT_EQ(turns[0].checkpoint, checkpoint);
  EXPECT_EQ(turns[1].checkpoint, Json::object());
  EXPECT_EQ(turns[0].open_call_id, "c1");
  EXPECT_EQ(turns[0].open_approval_id, "apr");

  commit(session, {.events = {{3, "running", "approval_resolved", R"({"approval_id": "apr"})"}},
                   .journal = {result_row("running", "c1", Json::object())}});
  EXPECT_EQ(head_of(session).unfinished.at(0).open_call_id, "");
  EXPECT_EQ(head_of(session).unfinished.at(0).open_approval_id, "");
  EXPECT_TRUE(await(sessions().find_by_approval({"ada"}, "apr")));
}

TEST_P(StorageContract, AnIdempotencyKeyBelongsToWhoeverSentTheTurn) {
  const SessionRecord bobs = create({"ada", "bob"});
  NewTurn turn = turn_named("t1");
  turn.idempotency = {"once", "hash"};
  turn.subject = "bob";
  commit(bobs, {.turns = {turn, turn_named("no key")}});
  const TurnRecord found = present(await(sessions().find_idempotent_turn({"ada", "bob"}, "once")));
  EXPECT_EQ(found.turn_id, "t1");
  EXPECT_EQ(found.request_hash, "hash");
  EXPECT_EQ(found.session, bobs.key);
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"ada", "bob"}, "twice")));
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"ada"}, "once")));
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"eve", "bob"}, "once")));
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"ada"}, "")));
}

TEST_P(StorageContract, TheJournalKeepsItsOrderAndKnowsItsSizeInBytes) {
  const SessionRecord session = create();
  EXPECT_EQ(head_of(session).journal_bytes, 0);
  const std::vector<JournalRow> rows = {{"t", "message", "", R"("café")"},
                                        {"t", "call", "c", to_text(std::string(100000, 'x'))}};
  commit(session, {.journal = rows});
  commit(create(), {.journal = rows});
  commit(session, {.journal = {{"u", "end", "", "{}"}}});
  const auto journal = await(sessions().load_memory(session)).journal;
  ASSERT_THAT(each(journal, &JournalRow::kind), ElementsAre("message", "call", "end"));
  EXPECT_THAT(each(journal, &JournalRow::turn_id), ElementsAre("t", "t", "u"));
  EXPECT_EQ(journal[1].call_id, "c");
  EXPECT_EQ(journal[1].entry, rows[1].entry);
  EXPECT_EQ(head_of(session).journal_bytes, 7 + 100002 + 2);
}

TEST_P(StorageContract, ResultsAndScreenshotsAreFoundByTheirTurnAndCall) {
  const SessionRecord session = create();
  const Json blocks =
      Json::array({{{"type", "text"}, {"text", "a"}}, {{"type", "image"}, {"data", to_base64("own")}}});
  const Json pictured = {{"content", blocks}};
  const Json plain = {{"content", Json::array()}};
  const std::string jpeg("\xFF\0after", 7);
  commit(session, {.journal = {result_row("t", "c1", pictured), result_row("t", "c2", pictured),
                               result_row("t", "c3", plain), result_row("u", "c4", pictured)},
                   .screenshots = {{"c2", jpeg}}});
  EXPECT_EQ(await(sessions().last_tool_result(session.key, "t")), plain);
  EXPECT_TRUE(await(sessions().last_tool_result(session.key, "v")).is_null());
  EXPECT_EQ(await(sessions().find_screenshot(session, "c1", 0)), "own");
  EXPECT_EQ(await(sessions().find_screenshot(session, "c2", 0)), jpeg);
  EXPECT_FALSE(await(sessions().find_screenshot(session, "c3", 0)));
  EXPECT_FALSE(await(sessions().find_screenshot(create(), "c2", 0)));
}

TEST_P(StorageContract, ASummaryAddsUpTheTurnsAndDescribesTheLatest) {
  const SessionRecord session = create();
  const auto summary = [&] { return await(sessions().summarize(session.key)); };
  const Json costs = {{"usage", {{"cost_usd", 0.25}}}};
  EXPECT_EQ(summary().turns, 0);
  commit(session, {.turns = {turn_named("t1")},
                   .events = {{1, "t1", "done", R"({"status": "failed", "error": {"code": "timeout"}})"}},
                   .progress = {{"t1", costs}}});
  EXPECT_EQ(summary().last_intent, "do t1");
  EXPECT_EQ(summary().last_status, "failed");
  EXPECT_EQ(summary().last_error["code"], "timeout");
  commit(session, {.turns = {{"t2", {{"intent", ""}, {"tool", "click"}}}}, .progress = {{"t2", costs}}});
  EXPECT_EQ(summary().turns, 2);
  EXPECT_EQ(summary().cost_usd, 0.5);
  EXPECT_EQ(summary().last_intent, "click");
  EXPECT_EQ(summary().last_status, "");
  EXPECT_TRUE(summary().last_error.is_null());
  const std::string long_name(1000, 'x');
  commit(session, {.turns = {turn_named(long_name)}});
  EXPECT_EQ(summary().last_intent, clip("do " + long_name, SessionStore::kSummaryIntentBytes));
}

TEST_P(StorageContract, OnlySessionsWithNoRecentTurnOrFileAreIdle) {
  const SessionRecord oldest = create();
  commit(oldest, text_events(1, 3));
  next_millisecond();
  const SessionRecord old = create();
  const SessionRecord unfinished = create();
  const SessionRecord turn_ended = create();
  const SessionRecord file_put = create();
  commit(unfinished, {.turns = {turn_named("t1")}});
  const std::int64_t cutoff = next_millisecond();
  commit(turn_ended, {.turns = {turn_named("t2")}, .events = {{1, "t2", "done", "{}"}}});
  await(storage().files().put(file_put.key, {.path = "a", .content = "blob"}, false, 9));
  create();
  const auto idle = await(sessions().idle_since(cutoff, 9));
  ASSERT_THAT(each(idle, &IdleSession::last_event_id), ElementsAre(3, 0));
  EXPECT_EQ(idle[1].record.key, old.key);
  EXPECT_THAT(await(sessions().idle_since(cutoff, 1)), SizeIs(1));
}

TEST_P(StorageContract, ErasingASessionErasesItFromEveryStore) {
  const SessionRecord other = create();
  const SessionRecord session = create({"ada"}, "work");
  NewTurn turn = turn_named("t");
  turn.idempotency = {"once", "hash"};
  commit(other, text_events(1, 1));
  commit(session, {.turns = {turn},
                   .events = {{1, "t", "approval", R"({"approval_id": "apr"})"}},
                   .journal = {{"t", "call", "c", "{}"}},
                   .browser_state = "own",
                   .profile_state = "saved",
                   .screenshots = {{"c", "jpeg"}}});
  await(storage().files().put(session.key, {.path = "a", .content = "blob"}, false, 9));
  await(storage().mcp_clients().bind({{"ada"}, "client"}, session.key));
  storage().sandboxes().add({.sandbox_id = "box", .session_id = session.session_id});
  ASSERT_TRUE(await(storage().sandboxes().find("box")));

  await(sessions().erase(session.key));
  await(sessions().purge_erased());
  EXPECT_FALSE(await(sessions().find({"ada"}, session.session_id)));
  EXPECT_FALSE(await(sessions().load_head(session.key)));
  EXPECT_FALSE(await(sessions().read_events(session.key, 0)));
  EXPECT_FALSE(await(sessions().find_idempotent_turn({"ada"}, "once")));
  EXPECT_FALSE(await(sessions().find_by_approval({"ada"}, "apr")));
  EXPECT_FALSE(await(sessions().find_screenshot(session, "c", 0)));
  EXPECT_EQ(await(sessions().summarize(session.key)).turns, 0);
  EXPECT_THAT(await(sessions().load_memory(session)).journal, IsEmpty());
  EXPECT_EQ(await(sessions().load_memory(session)).browser_state, "");
  EXPECT_THAT(await(storage().files().all_entries(session.key)), IsEmpty());
  EXPECT_FALSE(await(storage().sandboxes().find("box")));
  EXPECT_EQ(present(await(storage().mcp_clients().find({"ada"}, "client"))).session_id, "");
  EXPECT_THAT(failure_of(sessions().commit(session, text_events(2, 2))), StartsWith("storage_failed"));

  EXPECT_THAT(events_of(other), SizeIs(1));
  const SessionRecord next = create({"ada"}, "work");
  EXPECT_GT(next.key, session.key);
  EXPECT_EQ(await(sessions().load_memory(next)).browser_state, "saved");
}

TEST_P(StorageContract, AQueuedWriteIsMadeBeforeALaterReadAndBeforeClosing) {
  const SessionRecord first = create();
  const SessionRecord second = create();
  sessions().erase_later(first.key);
  EXPECT_FALSE(await(sessions().load_head(first.key)));
  sessions().erase_later(second.key);
  reopen();
  EXPECT_FALSE(await(sessions().load_head(second.key)));
}

TEST_P(StorageContract, AnotherStorageKeyOpensNoSecret) {
  const SessionRecord session = create({"ada"}, "work");
  const RecordingKey recorded{{"ada"}, "site", "pattern"};
  commit(session, {.turns = {turn_named("t")},
                   .secrets = Json{{"pin", "1"}},
                   .browser_state = "own",
                   .profile_state = "saved",
                   .screenshots = {{"c", "jpeg"}}});
  storage().recordings().put({recorded, Json::object()});
  storage().sandboxes().add({.sandbox_id = "box", .output = "printed"});

  reopen("another key");
  EXPECT_TRUE(head_of(session).secrets.is_null());
  EXPECT_TRUE(head_of(session).unfinished.at(0).full_request.is_null());
  for (const SessionRecord& holder : {session, create({"ada"}, "work")}) {
    EXPECT_EQ(await(sessions().load_memory(holder)).browser_state, "");
    EXPECT_TRUE(await(sessions().load_memory(holder)).browser_state_is_lost);
  }
  EXPECT_FALSE(await(sessions().find_screenshot(session, "c", 0)));
  EXPECT_TRUE(await(storage().recordings().use(recorded)).is_null());
  EXPECT_TRUE(await(storage().recordings().list({"ada"}, kNewest, 9)).at(0).content.is_null());
  EXPECT_THAT(present(await(storage().sandboxes().find("box"))).output, HasSubstr("does not open"));

  reopen();
  EXPECT_EQ(head_of(session).secrets["pin"], "1");
  EXPECT_EQ(await(sessions().load_memory(session)).browser_state, "own");
  EXPECT_FALSE(await(sessions().load_memory(session)).browser_state_is_lost);
}

}  // namespace glovebox::gateway

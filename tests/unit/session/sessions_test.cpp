#include "sessions_rig.hpp"

namespace glovebox::gateway {
namespace {

ASYNC_TEST(Sessions, AFullHistoryIsRefusedWithNoSandboxAfterTheSessionLeftMemory) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const SessionRecord session = co_await rig.sessions.create(rig.caller, SessionSettings());
  Changes history;
  history.journal.assign(129, {"old", "message", "", std::string(std::size_t{1024} * 1024, ' ')});
  co_await rig.store.commit(session, history);

  const TurnRecord turn = co_await rig.submit(session.session_id);
  const std::string ending = co_await rig.ending_of(turn);
  EXPECT_EQ(ending, "limit context_full");
  EXPECT_THAT(rig.launcher.launched, IsEmpty());
  co_await rig.stop();
}

ASYNC_TEST(Sessions, AnIdempotencyKeyJoinsItsTurnAndRefusesAnotherBody) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const auto submit = [&rig](const char* hash) {
    TurnRequest request = rig.request();
    request.idempotency = Idempotency{"once", hash};
    return rig.sessions.submit(std::nullopt, std::move(request));
  };
  const TurnRecord first = co_await submit("body");
  const TurnRecord again = co_await submit("body");
  EXPECT_EQ(again.turn_id, first.turn_id);
  const std::string refusal = co_await error_of_task(submit("another body"));
  EXPECT_THAT(refusal, StartsWith("conflict"));
  co_await rig.stop();
}

ASYNC_TEST(Sessions, AnotherCallersSessionIsNotFound) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const SessionRecord session = co_await rig.sessions.create(rig.caller, SessionSettings());
  rig.caller.key = std::make_shared<Key>(Key{.key_id = "other"});
  const std::string refusal = co_await error_of_task(rig.submit(session.session_id));
  EXPECT_THAT(refusal, StartsWith("not_found"));
  co_await rig.stop();
}

ASYNC_TEST(Sessions, ABusySessionKeepsTheLastSandboxAndAnIdleOneGivesItUp) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path(), 1);
  const TurnRecord first = co_await rig.submit();
  const auto sandbox = co_await rig.begin_in(0);
  const std::string refusal = co_await error_of_task(rig.submit());
  EXPECT_THAT(refusal, StartsWith("no_capacity"));

  sandbox->say(kCompleted);
  co_await rig.ending_of(first);
  co_await rig.submit();
  co_await rig.begin_in(1);
  EXPECT_TRUE(sandbox->has_heard("save"));
  const SessionRecord reclaimed = co_await rig.session_of(first);
  const SessionActivity activity = co_await rig.sessions.activity(reclaimed);
  EXPECT_FALSE(activity.has_sandbox);
  co_await rig.stop();
}

ASYNC_TEST(Sessions, ARevokedKeysTurnsEndWithTheirSandbox) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const TurnRecord running = co_await rig.submit();
  const TurnRecord queued = co_await rig.submit(running.session_id);
  const auto sandbox = co_await rig.begin_in(0);
  co_await rig.sessions.end_work_of(rig.caller.key);
  for (const TurnRecord* turn : std::vector{&running, &queued}) {
    const std::string ending = co_await rig.ending_of(*turn);
    EXPECT_EQ(ending, "cancelled key_revoked");
  }
  co_await sandbox->wait_until_lost();
  co_await rig.stop();
}

ASYNC_TEST(Sessions, AnErasedSessionIsGoneWithItsSandbox) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const TurnRecord turn = co_await rig.submit();
  const auto sandbox = co_await rig.begin_in(0);
  const SessionRecord session = co_await rig.session_of(turn);
  co_await rig.sessions.erase(session);
  EXPECT_TRUE(sandbox->is_lost());
  const std::string refusal = co_await error_of_task(rig.session_of(turn));
  EXPECT_THAT(refusal, StartsWith("not_found"));
  co_await rig.stop();
}

ASYNC_TEST(Sessions, AStopLeavesTheTurnToTheNextGatewayAndCostsItNoResume) {
  const ScratchFolder folder;
  TurnRecord turn;
  {
    SessionsRig rig(executor, folder.path());
    turn = co_await rig.submit();
    const auto sandbox = co_await rig.begin_in(0);
    sandbox->say(kClick);
    co_await sandbox->hears("ack");
    sandbox->say(kClicked);
    co_await rig.stop();
    const std::string refusal = co_await error_of_task(rig.submit());
    EXPECT_THAT(refusal, StartsWith("no_capacity"));
  }
  SessionsRig rig(executor, folder.path());
  rig.config.sandbox.max_resumes = 0;
  co_await rig.sessions.recover();
  const auto sandbox = co_await rig.begin_in(0);
  sandbox->say(kCompleted);
  co_await rig.ending_of(turn);
  const auto story = co_await rig.story_of(turn);
  EXPECT_THAT(story, ElementsAre("start", "tool_call", "tool_result", "resumed", "done"));
  co_await rig.stop();
}

}  // namespace
}  // namespace glovebox::gateway

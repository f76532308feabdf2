#include "glovebox/net/websocket.hpp"
#include "sessions_rig.hpp"

namespace glovebox::gateway {
namespace {

ASYNC_TEST(Actor, NeitherAcknowledgesNorShowsACallBeforeItsCommit) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const TurnRecord turn = co_await rig.submit();
  const auto sandbox = co_await rig.begin_in(0);
  sandbox->say(R"({"type":"event","name":"text","data":{"delta":"a"}})");
  EventReader reader = rig.sessions.read_events(turn.session, 1);
  co_await reader.next(kNever, std::stop_token());

  rig.store.holds_commits = true;
  const int commits = rig.store.commits_begun;
  sandbox->say(kClick);
  const std::function<bool()> is_committing = [&] { return rig.store.commits_begun > commits; };
  co_await run_until(is_committing);
  const auto early = co_await reader.next(Clock::now(), std::stop_token());
  EXPECT_THAT(early, IsEmpty());
  EXPECT_FALSE(sandbox->has_heard("ack"));

  rig.store.holds_commits = false;
  co_await sandbox->hears("ack");
  const auto events = co_await reader.next(kNever, std::stop_token());
  EXPECT_EQ(events.at(0).name, "tool_call");
  sandbox->say(kClicked);
  co_await rig.stop();
}

ASYNC_TEST(Actor, StandsStillThroughAFailureThatMayPassAndLosesNothing) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const TurnRecord turn = co_await rig.submit();
  const auto sandbox = co_await rig.begin_in(0);
  rig.store.failure = Error(ErrorCode::kStorageFailed, "Locked.", 1);
  const int commits = rig.store.commits_begun;
  sandbox->say(kClick);
  const std::function<bool()> has_retried = [&] { return rig.store.commits_begun > commits + 1; };
  co_await run_until(has_retried);
  EXPECT_FALSE(sandbox->has_heard("ack"));

  rig.store.failure.reset();
  co_await sandbox->hears("ack");
  sandbox->say(kClicked);
  sandbox->say(kCompleted);
  const std::string ending = co_await rig.ending_of(turn);
  EXPECT_EQ(ending, "completed");
  const auto story = co_await rig.story_of(turn);
  EXPECT_THAT(story, ElementsAre("start", "tool_call", "tool_result", "done"));
  co_await rig.stop();
}

ASYNC_TEST(Actor, NeverRunsATurnWhoseCallerWasRefused) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const SessionRecord session = co_await rig.sessions.create(rig.caller, SessionSettings());
  const auto actor = co_await rig.sessions.actor_for(session);
  rig.store.failure = Error(ErrorCode::kStorageFailed, "Full.", 1);
  const std::string refusal = co_await error_of_task(rig.submit(session.session_id));
  EXPECT_THAT(refusal, StartsWith("storage_failed"));

  rig.store.failure.reset();
  const std::function<bool()> is_loaded_again = [&] { return actor->machine() != nullptr; };
  co_await run_until(is_loaded_again);
  EXPECT_FALSE(actor->machine()->is_busy());
  EXPECT_EQ(actor->machine()->last_event_id(), 0);
  co_await rig.stop();
}

ASYNC_TEST(Actor, GoesOnInANewSandboxWithTheOpenCallUnknown) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  const TurnRecord turn = co_await rig.submit();
  const auto first = co_await rig.begin_in(0);
  first->say(kClick);
  co_await first->hears("ack");
  first->die();

  const auto second = co_await rig.begin_in(1);
  EXPECT_EQ(second->heard.at(1).at("entries").back().at("cut_off"), "running");
  EXPECT_EQ(second->heard.back().at("resumes"), true);
  second->say(kClick);
  co_await second->hears("ack");
  EXPECT_EQ(second->heard.back().at("granted"), false);
  second->say(kCompleted);
  const std::string ending = co_await rig.ending_of(turn);
  EXPECT_EQ(ending, "completed");
  co_await rig.stop();
}

Task<> serve_extension(std::shared_ptr<UserBrowser> browser, net::Socket socket, CallerId owner) {
  net::HttpReader reader(socket);
  const auto head = co_await reader.read_request(kNever);
  const net::HttpHead request = head.value_or(net::HttpHead());
  const net::WebSocket accepted = co_await net::WebSocket::accept(socket, request);
  co_await browser->serve(accepted, owner, "test");
}

ASYNC_TEST(Actor, AMalformedMessageForAUsersTabEndsTheTurnAndItsSandbox) {
  const ScratchFolder folder;
  SessionsRig rig(executor, folder.path());
  auto [ours, theirs] = net::socket_pair(executor);
  const auto browser = rig.sessions.browsers().find_or_make("brw", executor, "brw");
  spawn(executor, serve_extension(browser, net::Socket(executor, std::move(theirs)), rig.caller.id()));
  const net::WebSocket extension = co_await net::WebSocket::connect(ours, "/", net::Headers());
  co_await extension.read();
  extension.send(R"({"type":"sharing","tab":{}})");

  TurnRequest request = rig.request();
  request.settings.browser = "brw";
  const TurnRecord turn = co_await rig.sessions.submit(std::nullopt, request);
  const auto sandbox = co_await rig.begin_in(0);
  sandbox->say(R"({"page":)");

  const std::string ending = co_await rig.ending_of(turn);
  EXPECT_EQ(ending, "failed sandbox_lost");
  EXPECT_THAT(sandbox->blamed_for, HasSubstr("broke the protocol"));
  const SessionRecord session = co_await rig.session_of(turn);
  const auto cancelled = co_await rig.sessions.cancel(session, "");
  EXPECT_FALSE(cancelled);
  co_await rig.stop();
}

}  // namespace
}  // namespace glovebox::gateway

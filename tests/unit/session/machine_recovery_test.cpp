#include "session/machine_rig.hpp"

namespace glovebox::gateway {
namespace {

// What the store would give the next gateway: "t" with its call "c" open, and "queued" behind it.
SessionHead head_after_crash() {
  MachineRig rig;
  rig.begin_turn();
  rig.submit("queued");
  rig.agent_says(MachineRig::kCall);
  rig.collect();
  UnfinishedTurn running = rig.stored.at("t");
  running.started = running.in_journal = true;
  running.open_call_id = "c";
  return {.last_event_id = rig.machine.last_event_id(), .unfinished = {running, rig.stored.at("queued")}};
}

}  // namespace

TEST(MachineRecovery, ALostSandboxIsReplacedAndItsOpenCallIsNeverGrantedAgain) {
  MachineRig rig;
  rig.begin_turn();
  rig.agent_says(MachineRig::kCall);
  rig.machine.sandbox_lost("Gone.");
  EXPECT_EQ(rig.machine.sandbox_number(), 2);
  rig.machine.sandbox_ready({.journal = {{"t", "call", "c", "{}"}}});
  rig.collect();
  EXPECT_EQ(rig.sent.back().at("resumes"), true);
  rig.agent_says(R"({"type":"journal","entry":{"kind":"resume"}})");
  rig.agent_says(MachineRig::kCall);
  rig.agent_says(MachineRig::kFinish);
  EXPECT_THAT(rig.story(),
              ElementsAre("t:start", "t:tool_call", "t:tool_result", "t:resumed", "t:done completed"));
  EXPECT_EQ(rig.sent.back().at("granted"), false);
}

TEST(MachineRecovery, TheTriesAreBoundedAndTheQueueGoesOn) {
  MachineRig rig;
  rig.config.sandbox.max_resumes = 2;
  rig.begin_turn();
  rig.submit("queued");
  for (int loss = 0; loss < 3; ++loss) rig.machine.sandbox_lost("Gone.");
  EXPECT_THAT(rig.story(),
              ElementsAre("t:start", "t:resumed", "t:resumed", "t:done failed sandbox_lost", "queued:start"));
}

// On a busy machine a turn takes longer than the time between two faults, and so meets many.
TEST(MachineRecovery, ByDefaultATurnOutlastsTwentyLosses) {
  MachineRig rig;
  rig.begin_turn();
  for (int loss = 0; loss < 20; ++loss) rig.machine.sandbox_lost("Gone.");
  EXPECT_TRUE(rig.machine.is_busy());
  rig.machine.sandbox_lost("Gone.");
  EXPECT_FALSE(rig.machine.is_busy());
}

TEST(MachineRecovery, ACancelledTurnDoesNotResume) {
  MachineRig rig;
  rig.begin_turn();
  rig.machine.cancel("");
  rig.machine.sandbox_lost("Gone.");
  EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:done cancelled cancelled"));
}

TEST(MachineRecovery, ABegunTurnAsksForASandboxUntilItsTimeIsUp) {
  MachineRig rig;
  rig.begin_turn();
  rig.machine.sandbox_lost("Gone.");
  while (rig.machine.is_busy()) {
    ASSERT_NE(rig.machine.sandbox_number(), 0);
    rig.machine.sandbox_refused(Error(ErrorCode::kSandboxUnavailable, "No engine."));
    EXPECT_EQ(rig.machine.sandbox_number(), 0) << "it pauses between tries";
    rig.pass(seconds(10));
  }
  EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:resumed", "t:done limit timeout"));
}

TEST(MachineRecovery, TheNextGatewayGoesOnWithTheNextEventId) {
  MachineRig rig(head_after_crash());
  EXPECT_THAT(rig.story(), ElementsAre("t:tool_result", "t:resumed"));
  EXPECT_EQ(rig.events.front().id, 3);
  rig.machine.cancel("t");
  EXPECT_EQ(rig.story().back(), "queued:start");
}

TEST(MachineRecovery, NoTurnOfARevokedKeyGoesOn) {
  MachineRig rig(head_after_crash(), nullptr);
  EXPECT_THAT(rig.story(), ElementsAre("t:tool_result", "t:done cancelled key_revoked", "queued:start",
                                       "queued:done cancelled key_revoked"));
  EXPECT_EQ(rig.machine.sandbox_number(), 0);
}

TEST(MachineRecovery, APauseWaitsForTheOpenCallAndEndsNoTurn) {
  MachineRig rig;
  rig.begin_turn();
  rig.submit("queued");
  rig.agent_says(MachineRig::kCall);
  rig.machine.pause();
  EXPECT_EQ(rig.machine.sandbox_number(), 1);
  rig.agent_says(MachineRig::kResult);
  EXPECT_EQ(rig.machine.sandbox_number(), 0);
  EXPECT_EQ(rig.machine.next_deadline(), kNever);
  EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:tool_call", "t:tool_result"));
}

TEST(MachineRecovery, APauseGrantsNoModelCallThatOvertakesTheResult) {
  MachineRig rig;
  rig.begin_turn();
  rig.agent_says(MachineRig::kCall);
  rig.machine.drain();
  EXPECT_TRUE(rig.machine.grant_model_call());
  rig.machine.pause();
  EXPECT_FALSE(rig.machine.grant_model_call());
}

}  // namespace glovebox::gateway

#include "session/machine_rig.hpp"

namespace glovebox::gateway {
namespace {

TEST(Takeover, StopsTheTurnsClock) {
  MachineRig rig;
  rig.begin_turn();
  rig.pass(seconds(50));
  rig.machine.take_over({}, {});
  rig.pass(seconds(200));
  rig.machine.hand_back({});
  EXPECT_EQ(rig.machine.next_deadline(), rig.now + seconds(10));
  EXPECT_THAT(rig.story(), testing::ElementsAre("t:start", "t:takeover", "t:takeover_ended"));
}

TEST(Takeover, LastsWhileThereIsInputButAnHourAtMost) {
  MachineRig rig;
  rig.machine.take_over({}, {});
  rig.machine.sandbox_ready({});
  EXPECT_EQ(rig.machine.idle_since(), kNever);
  for (int minute = 0; minute < 60; ++minute) {
    ASSERT_TRUE(rig.machine.is_taken_over());
    rig.machine.note_input();
    rig.pass(seconds(60));
  }
  EXPECT_FALSE(rig.machine.is_taken_over());
  EXPECT_EQ(rig.machine.idle_since(), rig.now);
}

TEST(Takeover, LetsTheAgentAnswerEachHandBackOnce) {
  MachineRig rig;
  rig.machine.take_over({}, {});
  rig.machine.sandbox_ready({});
  rig.machine.hand_back({});
  rig.agent_says(R"({"type":"handed_back","state":{}})");
  EXPECT_EQ(rig.machine.take_effects().changes.browser_state, "{}");
  rig.agent_says(R"({"type":"handed_back","state":{}})");
  EXPECT_EQ(rig.machine.sandbox_number(), 0);
}

TEST(Takeover, LetsTheAgentSendAFewLateStatesAndNoFlood) {
  MachineRig rig;
  rig.machine.take_over({}, {});
  rig.machine.sandbox_ready({});
  const char* late = R"({"type":"state","state":{"is_late":true,"pages":{"is_taken_over":true,"other":1}}})";
  rig.agent_says(late);
  const Changes changes = rig.machine.take_effects().changes;
  EXPECT_EQ(changes.page_state, (std::map<std::string, std::string>{{"is_taken_over", "true"}}));
  EXPECT_EQ(changes.browser_state, std::nullopt) << "the storage stays as it is";
  EXPECT_NE(rig.machine.sandbox_number(), 0);
  for (int more = 0; more < 8; ++more) rig.agent_says(late);
  EXPECT_EQ(rig.machine.sandbox_number(), 0);
}

TEST(Takeover, DoesNotHoldUpAStoppingGateway) {
  MachineRig rig;
  rig.machine.take_over({}, {});
  rig.machine.sandbox_ready({});
  rig.machine.drain();
  EXPECT_TRUE(rig.machine.is_saving());
}

}  // namespace
}  // namespace glovebox::gateway

#include "gateway/machine_rig.hpp"

namespace glovebox::gateway {

TEST(Machine, ACallIsAcknowledgedInTheEffectsThatCommitIt) {
  MachineRig rig;
  rig.begin_turn();
  rig.collect();
  rig.machine.agent_said(MachineRig::kCall);
  const Effects effects = rig.machine.take_effects();
  EXPECT_EQ(effects.changes.journal.at(0).call_id, "c");
  EXPECT_EQ(parse_json(effects.to_agent.at(0)).at("granted"), true);
}

TEST(Machine, ACallIdOfAnEarlierSandboxIsRefused) {
  MachineRig rig;
  rig.submit("t");
  rig.machine.sandbox_ready({.journal = {{"old", "call", "c", "{}"}}});
  rig.machine.agent_said(MachineRig::kBegin);
  rig.machine.agent_said(MachineRig::kCall);
  EXPECT_THAT(rig.story(), ElementsAre("t:start"));
  EXPECT_EQ(rig.sent.back().at("granted"), false);
}

TEST(Machine, EveryFaultAtEveryStepGivesOneDoneAndAnswersEveryCall) {
  const std::vector<std::function<void(MachineRig&)>> steps = {
      [](MachineRig& rig) { rig.machine.sandbox_ready({}); },
      [](MachineRig& rig) { rig.machine.agent_said(MachineRig::kBegin); },
      [](MachineRig& rig) { rig.machine.agent_said(MachineRig::kCall); },
      [](MachineRig& rig) { rig.machine.agent_said(MachineRig::kResult); },
      [](MachineRig& rig) { rig.machine.agent_said(MachineRig::kFinish); }};
  const std::vector<std::function<void(MachineRig&)>> faults = {
      [](MachineRig& rig) { rig.machine.cancel(""); },
      [](MachineRig& rig) { rig.machine.sandbox_lost("Gone."); },
      [](MachineRig& rig) { rig.machine.agent_said("not JSON"); },
      [](MachineRig& rig) { rig.machine.drain(); },
      [](MachineRig& rig) { rig.machine.abort(Outcome::cancelled("Deleted.")); },
      [](MachineRig& rig) { rig.pass(seconds(60)); }};
  for (std::size_t done = 0; done <= steps.size(); ++done) {
    for (const auto& fault : faults) {
      MachineRig rig;
      rig.submit("t");
      for (std::size_t step = 0; step < done; ++step) steps[step](rig);
      fault(rig);
      while (rig.machine.next_deadline() != kNever) rig.pass(rig.machine.next_deadline() - rig.now);

      const auto story = rig.story();
      const auto count = [&rig](const char* name) {
        return std::ranges::count(rig.events, name, &StoredEvent::name);
      };
      EXPECT_THAT(story.back(), StartsWith("t:done"));
      EXPECT_EQ(count("done"), 1);
      EXPECT_EQ(count("tool_call"), count("tool_result"));
      EXPECT_EQ(rig.machine.sandbox_number(), 0);
    }
  }
}

TEST(Machine, AnInterruptGoesBeforeTheQueue) {
  MachineRig rig;
  rig.begin_turn();
  rig.submit("queued");
  rig.submit("urgent", true);
  rig.machine.agent_said(R"({"type":"finish","outcome":{"status":"failed"}})");
  EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:done cancelled cancelled", "urgent:start"));
}

TEST(Machine, AfterACancelNoCallAndNoModelCallIsGranted) {
  MachineRig rig;
  rig.begin_turn();
  EXPECT_TRUE(rig.machine.grant_model_call());
  rig.machine.cancel("");
  rig.machine.agent_said(MachineRig::kCall);
  EXPECT_FALSE(rig.machine.grant_model_call());
  EXPECT_THAT(rig.story(), ElementsAre("t:start"));
}

TEST(Machine, AnAgentCannotForgeTheGatewaysEvents) {
  for (const char* forged :
       {R"({"type":"event","name":"done","data":{}})", R"({"type":"event","name":"tool_result","data":{}})",
        R"({"type":"journal","entry":{"kind":"call"}})", MachineRig::kResult, R"({"type":"ready"})"}) {
    MachineRig rig;
    rig.begin_turn();
    rig.machine.agent_said(forged);
    EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:done failed sandbox_lost")) << forged;
  }
}

TEST(Machine, OnlyAnAnswerInTimeIsAYes) {
  const std::vector<std::function<void(MachineRig&)>> endings = {
      [](MachineRig& rig) {
        rig.machine.answer(rig.machine.waiting_approval().value_or(Approval()).approval_id, true, {});
      },
      [](MachineRig& rig) { rig.pass(seconds(60)); },
      [](MachineRig& rig) { rig.machine.cancel(""); },
      [](MachineRig& rig) { rig.machine.sandbox_lost("Gone."); },
      [](MachineRig& rig) { rig.machine.agent_said(MachineRig::kResult); },
      [](MachineRig& rig) { rig.machine.abort(Outcome::cancelled("Deleted.")); }};
  std::vector<bool> approved;
  for (const auto& ending : endings) {
    MachineRig rig;
    rig.begin_turn();
    rig.machine.agent_said(MachineRig::kCall);
    rig.machine.agent_said(MachineRig::kApproval);
    const std::string id = rig.machine.waiting_approval().value_or(Approval()).approval_id;
    ending(rig);
    EXPECT_THAT(error_of([&] { rig.machine.answer(id, true, {}); }), StartsWith("conflict"));
    rig.collect();
    for (const StoredEvent& event : rig.events) {
      if (event.name == "approval_resolved") approved.push_back(parse_json(event.data).at("approved"));
    }
  }
  EXPECT_THAT(approved, ElementsAre(true, false, false, false, false, false));
}

TEST(Machine, TheQueueIsBounded) {
  MachineRig rig;
  for (std::size_t turn = 0; turn <= SessionMachine::kMaxQueuedTurns; ++turn) rig.submit("t");
  EXPECT_THAT(error_of([&rig] { rig.submit("one more"); }), StartsWith("rate_limited"));
}

}  // namespace glovebox::gateway

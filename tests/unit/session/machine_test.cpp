#include <random>

#include "session/machine_rig.hpp"

namespace glovebox::gateway {

TEST(Machine, ACallIsAcknowledgedInTheEffectsThatCommitIt) {
  MachineRig rig;
  rig.begin_turn();
  rig.collect();
  rig.agent_says(MachineRig::kCall);
  const Effects effects = rig.machine.take_effects();
  EXPECT_EQ(effects.changes.journal.at(0).call_id, "c");
  EXPECT_EQ(parse_json(effects.to_agent.at(0)).at("granted"), true);
}

TEST(Machine, ACallIdOfAnEarlierSandboxIsRefused) {
  MachineRig rig;
  rig.submit("t");
  rig.machine.sandbox_ready({.journal = {{"old", "call", "c", "{}"}}});
  rig.agent_says(MachineRig::kBegin);
  rig.agent_says(MachineRig::kCall);
  EXPECT_THAT(rig.story(), ElementsAre("t:start"));
  EXPECT_EQ(rig.sent.back().at("granted"), false);
}

TEST(Machine, EveryFaultAtEveryStepGivesOneDoneAndAnswersEveryCall) {
  const std::vector<std::function<void(MachineRig&)>> steps = {
      [](MachineRig& rig) { rig.machine.sandbox_ready({}); },
      [](MachineRig& rig) { rig.agent_says(MachineRig::kBegin); },
      [](MachineRig& rig) { rig.agent_says(MachineRig::kCall); },
      [](MachineRig& rig) { rig.agent_says(MachineRig::kResult); },
      [](MachineRig& rig) { rig.agent_says(MachineRig::kFinish); }};
  const std::vector<std::function<void(MachineRig&)>> faults = {
      [](MachineRig& rig) { rig.machine.cancel(""); },
      [](MachineRig& rig) { rig.machine.sandbox_lost("Gone."); },
      [](MachineRig& rig) { rig.agent_says("not JSON"); },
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
  rig.agent_says(R"({"type":"finish","outcome":{"status":"failed"}})");
  EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:done cancelled cancelled", "urgent:start"));
}

TEST(Machine, AfterACancelNoCallAndNoModelCallIsGranted) {
  MachineRig rig;
  rig.begin_turn();
  EXPECT_TRUE(rig.machine.grant_model_call());
  rig.machine.cancel("");
  rig.agent_says(MachineRig::kCall);
  EXPECT_FALSE(rig.machine.grant_model_call());
  EXPECT_THAT(rig.story(), ElementsAre("t:start"));
}

TEST(Machine, AnAgentCannotForgeTheGatewaysEvents) {
  for (const char* forged :
       {R"({"type":"event","name":"done","data":{}})", R"({"type":"event","name":"tool_result","data":{}})",
        R"({"type":"journal","entry":{"kind":"call"}})", MachineRig::kResult, R"({"type":"ready"})"}) {
    MachineRig rig;
    rig.begin_turn();
    rig.agent_says(forged);
    EXPECT_THAT(rig.story(), ElementsAre("t:start", "t:done failed sandbox_lost")) << forged;
  }
}

TEST(Machine, OnlyAnAnswerInTimeIsAYes) {
  const std::vector<std::function<void(MachineRig&)>> endings = {
      [](MachineRig& rig) { rig.machine.answer(rig.approval_id(), true, {}); },
      [](MachineRig& rig) { rig.pass(seconds(60)); },
      [](MachineRig& rig) { rig.machine.cancel(""); },
      [](MachineRig& rig) { rig.machine.sandbox_lost("Gone."); },
      [](MachineRig& rig) { rig.agent_says(MachineRig::kResult); },
      [](MachineRig& rig) { rig.machine.abort(Outcome::cancelled("Deleted.")); }};
  std::vector<bool> approved;
  for (const auto& ending : endings) {
    MachineRig rig;
    rig.begin_turn();
    rig.agent_says(MachineRig::kCall);
    rig.agent_says(MachineRig::kApproval);
    const std::string id = rig.approval_id();
    ending(rig);
    EXPECT_THAT(error_of([&] { rig.machine.answer(id, true, {}); }), StartsWith("conflict"));
    rig.collect();
    for (const StoredEvent& event : rig.events) {
      if (event.name == "approval_resolved") approved.push_back(parse_json(event.data).at("approved"));
    }
  }
  EXPECT_THAT(approved, ElementsAre(true, false, false, false, false, false));
}

TEST(Machine, TheCapOnAHistoryOutlastsASuspend) {
  MachineRig rig({.journal_bytes = SessionMachine::kMaxJournalBytes});
  rig.begin_turn();
  rig.agent_says(MachineRig::kFinish);
  rig.machine.suspend();
  rig.agent_says(R"({"type":"saved"})");
  rig.submit("next");
  EXPECT_THAT(rig.story(),
              ElementsAre("t:start", "t:done completed", "next:start", "next:done limit context_full"));
  EXPECT_EQ(rig.machine.sandbox_number(), 0);
}

// A seeded walk through all that callers, agents, sandboxes and the clock can do, in any order.
TEST(Machine, NoOrderOfMessagesBreaksItsPromises) {
  using Move = std::function<void(MachineRig&)>;
  int turns = 0;
  std::vector<Move> moves = {[&](MachineRig& rig) {
                               ++turns;
                               rig.submit(std::to_string(turns), turns % 4 == 0);
                             },
                             [](MachineRig& rig) { rig.machine.cancel(""); },
                             [](MachineRig& rig) { error_of([&] { rig.machine.suspend(); }); },
                             [](MachineRig& rig) { error_of([&] { rig.machine.take_over({}, {}); }); },
                             [](MachineRig& rig) { rig.machine.hand_back({}); },
                             [](MachineRig& rig) { rig.pass(seconds(25)); },
                             [](MachineRig& rig) {
                               if (rig.machine.is_busy() && rig.machine.turn()->approval() != nullptr)
                                 rig.machine.answer(rig.approval_id(), true, {});
                             },
                             [](MachineRig& rig) {
                               if (rig.machine.sandbox_number() != 0)
                                 rig.machine.sandbox_refused(Error(ErrorCode::kNoCapacity, "Full."));
                             },
                             [](MachineRig& rig) {
                               if (rig.machine.sandbox_number() != 0) rig.machine.sandbox_lost("Gone.");
                             }};
  int connected = 0;
  std::vector<Move> agents_moves;
  for (const char* text : {MachineRig::kBegin, MachineRig::kCall, MachineRig::kApproval, MachineRig::kResult,
                           MachineRig::kFinish})
    agents_moves.emplace_back([text](MachineRig& rig) { rig.agent_says(text); });

  std::int64_t calls = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::mt19937 random(seed);
    MachineRig rig;
    turns = connected = 0;
    std::size_t next = 0;
    for (int step = 0; step < 60; ++step) {
      const int sandbox = rig.machine.sandbox_number();
      if (sandbox == 0 || random() % 3 == 0) {
        moves[random() % moves.size()](rig);
      } else if (std::exchange(connected, sandbox) != sandbox) {
        rig.machine.sandbox_ready({});
        next = 0;
      } else {
        // Mostly in the right order, or no walk would get far.
        if (random() % 4 == 0) ++next;
        agents_moves[next++ % agents_moves.size()](rig);
      }
      rig.sent.clear();
      rig.collect();
      ASSERT_TRUE(rig.sent.empty() || rig.machine.sandbox_number() != 0)
          << "a message with no sandbox, seed " << seed;
      ASSERT_TRUE(!rig.machine.is_busy() || rig.machine.next_deadline() != kNever)
          << "a turn that can hang, seed " << seed;
    }
    rig.machine.abort(Outcome::cancelled("Over."));
    rig.collect();
    const auto count = [&rig](const char* name) {
      return std::ranges::count(rig.events, name, &StoredEvent::name);
    };
    ASSERT_EQ(count("start"), turns) << seed;
    ASSERT_EQ(count("done"), turns) << seed;
    ASSERT_EQ(count("tool_call"), count("tool_result")) << seed;
    ASSERT_EQ(count("approval"), count("approval_resolved")) << seed;
    calls += count("tool_call");
  }
  EXPECT_GT(calls, 30) << "the walks reach the gate";
}

TEST(Machine, TheQueueIsBounded) {
  MachineRig rig;
  for (std::size_t turn = 0; turn <= TurnQueue::kMaxTurns; ++turn) rig.submit("t");
  EXPECT_THAT(error_of([&rig] { rig.submit("one more"); }), StartsWith("rate_limited"));
}

}  // namespace glovebox::gateway

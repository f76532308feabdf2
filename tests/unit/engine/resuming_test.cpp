#include "glovebox/agent/engine/direct_engine.hpp"
#include "glovebox/protocol/journal.hpp"
#include "support.hpp"

namespace glovebox::agent {
namespace {

std::optional<std::size_t> held_after(std::string_view intent, std::size_t done, bool keeps_pages = false) {
  return steps_that_hold(parse_direct_intent(intent).value_or(std::vector<DirectStep>()),
                         std::vector<DoneStep>(done), keeps_pages);
}

}  // namespace

TEST(StepsThatHold, LostFieldsAreFilledAgainAndNoClickIsRepeated) {
  constexpr const char* kIntent = R"(go to a.com, fill A with "1", click Next, fill B with "2", click Send)";
  EXPECT_EQ(held_after(kIntent, 2), 1);
  EXPECT_EQ(held_after(kIntent, 3), std::nullopt);
  EXPECT_EQ(held_after(kIntent, 4), std::nullopt);
  EXPECT_EQ(held_after(kIntent, 5), 5);
  EXPECT_EQ(held_after(kIntent, 4, true), 4) << "a user's tab has lost nothing";
}

TEST(StepsThatHold, NoneFollowsAnUnknownOutcome) {
  const std::vector<DirectStep> steps(2);
  EXPECT_EQ(steps_that_hold(steps, {{.failed = true, .is_unknown = true}}, true), std::nullopt);
}

TEST(TurnProgress, ACallThatNeverHadItsApprovalIsNoStep) {
  TurnProgress progress;
  for (const auto cut_off : {journal::CutOff::kUnapproved, journal::CutOff::kRunning}) {
    progress.apply(journal::Call{"c", "browser_click", Json::object()});
    progress.apply(journal::Result{"c", mcp::ToolResult::failure("Cut."), cut_off});
  }
  ASSERT_EQ(progress.steps.size(), 1);
  EXPECT_TRUE(progress.steps.front().is_unknown);
}

TEST(TurnProgress, KeepsAFinalReplyOfThisTurnAlone) {
  TurnProgress progress;
  progress.apply(
      journal::Message{journal::Role::kAssistant, parse_json(R"([{"type":"tool_use"}])"), "tool_use"});
  EXPECT_FALSE(progress.final_reply);
  progress.apply(journal::Message{journal::Role::kAssistant,
                                  parse_json(R"([{"type":"text","text":"Done."}])"), "end_turn"});
  EXPECT_TRUE(progress.final_reply);
  EXPECT_EQ(progress.replies, 2);
  progress.apply(journal::Intent());
  EXPECT_FALSE(progress.final_reply || progress.has_started_work);
}

}  // namespace glovebox::agent

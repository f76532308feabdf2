#include "session/machine_rig.hpp"

namespace glovebox::gateway {
namespace {

using std::chrono::minutes;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr const char* kScriptCall = R"({"type":"call","call_id":"s","name":"run_script","input":{}})";
constexpr const char* kQuestionCall = R"({"type":"call","call_id":"c","name":"ask_user","input":{}})";
constexpr const char* kQuestion = R"({"type":"question","question":{"text":"Which?"}})";

std::string action_message(const std::string& name, const std::string& parent = "s") {
  return to_text({{"type", "call"}, {"call_id", "c"}, {"name", name}, {"parent_call_id", parent}});
}

void begin_with(MachineRig& rig, const char* call, bool interactive = true) {
  TurnRequest request{
      .turn_id = "t", .spec = {.tool = "run_script", .interactive = interactive}, .timeout_s = 60};
  request.caller.grants = Grants({"script"});
  rig.machine.submit(std::move(request));
  rig.machine.sandbox_ready({});
  rig.agent_says(MachineRig::kBegin);
  rig.agent_says(call);
}

TEST(MachineScripts, AnActionNeedsItsRunningScriptAndABrowserTool) {
  const std::vector<std::pair<bool, std::string>> attempts = {
      {false, action_message("browser_click")},
      {true, action_message("browser_click", "other")},
      {true, action_message("run_command")},
      {true, action_message("ask_user")},
      {true, MachineRig::kCall}};
  for (const auto& [is_running, message] : attempts) {
    MachineRig rig;
    begin_with(rig, kScriptCall);
    if (is_running) rig.machine.turn()->claim_workspace_call();
    rig.agent_says(message);
    EXPECT_THAT(rig.story(),
                ElementsAre("t:start", "t:tool_call", "t:tool_result", "t:done failed sandbox_lost"))
        << message;
  }
}

TEST(MachineScripts, ALossAnswersTheActionItsApprovalAndTheScript) {
  MachineRig rig;
  begin_with(rig, kScriptCall);
  EXPECT_FALSE(rig.machine.turn()->claim_workspace_call().has_web);
  rig.agent_says(action_message("browser_click"));
  rig.agent_says(MachineRig::kApproval);
  EXPECT_TRUE(rig.machine.turn()->awaits("s"));
  rig.machine.sandbox_lost("Gone.");
  EXPECT_THAT(rig.story(),
              ElementsAre("t:start", "t:tool_call", "t:tool_call", "t:approval", "t:approval_resolved",
                          "t:tool_result", "t:tool_result", "t:done failed sandbox_lost"));
  EXPECT_THAT(rig.events.at(6).data, HasSubstr("1. click null failed: Not done"));
}

TEST(MachineQuestions, TheClockStandsStillForAQuestionAndATakeoverThatOverlap) {
  MachineRig rig;
  begin_with(rig, kQuestionCall);
  rig.pass(seconds(50));
  rig.agent_says(kQuestion);
  rig.pass(minutes(20));
  rig.machine.take_over({}, {});
  rig.machine.answer_question(rig.machine.question()->shown.question_id, "Red", {});
  rig.pass(minutes(2));
  rig.machine.hand_back({});
  EXPECT_EQ(rig.machine.next_deadline(), rig.now + seconds(10));
}

TEST(MachineQuestions, AnAgentCannotAskUnaskedOrAnswerForTheUser) {
  MachineRig plain;
  begin_with(plain, kQuestionCall, false);
  plain.agent_says(kQuestion);
  EXPECT_THAT(plain.story(),
              ElementsAre("t:start", "t:tool_call", "t:tool_result", "t:done failed sandbox_lost"));

  MachineRig eager;
  begin_with(eager, kQuestionCall);
  eager.agent_says(kQuestion);
  eager.agent_says(MachineRig::kResult);
  EXPECT_THAT(eager.story(), Contains("t:question_resolved"));
  EXPECT_EQ(eager.story().back(), "t:done failed sandbox_lost");
}

}  // namespace
}  // namespace glovebox::gateway

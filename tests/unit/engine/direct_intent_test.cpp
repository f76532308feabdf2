#include "glovebox/agent/engine/direct_intent.hpp"

#include "support.hpp"

namespace glovebox::agent {
namespace {

std::vector<std::string> steps_of(std::string_view intent) {
  std::vector<std::string> steps;
  for (const DirectStep& step : parse_direct_intent(intent).value_or(std::vector<DirectStep>()))
    steps.push_back(step.tool.substr(step.tool.find('_') + 1) + to_text(step.arguments));
  return steps;
}

}  // namespace

TEST(DirectIntent, ReadsEachStepAndEachJoint) {
  EXPECT_THAT(steps_of("Go to example.com/a,b, then scroll down and then press ctrl+A, go back."),
              ElementsAre(R"(navigate{"url":"example.com/a,b"})", R"(scroll{"direction":"down"})",
                          R"(press{"keys":"Control+A"})", R"(navigate{"go":"back"})"));
  EXPECT_THAT(steps_of("select ‘Red’ in Colour and uncheck Terms and conditions"),
              ElementsAre(R"(fill{"fields":[{"target":"Colour","value":"Red"}]})",
                          R"(fill{"fields":[{"target":"Terms and conditions","value":false}]})"));
}

TEST(DirectIntent, AQuotedValueIsNeverReadAsSteps) {
  EXPECT_THAT(steps_of("fill Note with 'O'Brien, and click Delete'"),
              ElementsAre(R"(fill{"fields":[{"target":"Note","value":"O'Brien, and click Delete"}]})"));
  EXPECT_THAT(steps_of(R"(fill Note with "")"),
              ElementsAre(R"(fill{"fields":[{"target":"Note","value":""}]})"));
}

TEST(DirectIntent, AnythingElseGoesToTheModelWhole) {
  for (const char* intent :
       {"", "click", "fill Email with my address", "fill Name with Ada and click Submit", "go to settings",
        "press the red button", "scroll down until you see it", "fill Name with \"Ada", "clicking Submit",
        "fill Name with \"Ada\" unless it is taken", "do not click Submit"}) {
    EXPECT_FALSE(parse_direct_intent(intent)) << intent;
  }
}

}  // namespace glovebox::agent

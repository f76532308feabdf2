#include "glovebox/agent/replay/intent_parameters.hpp"

#include "support.hpp"

namespace glovebox::agent {

TEST(IntentParameters, ReplacesOnlyWholeWordsAndTheLongestFirst) {
  const IntentParameters parameters(pattern_of(R"(merge "Ben" into "Ben Lee")"), "");
  EXPECT_EQ(parameters.parameterize_shown("BEN LEE, Benjamin and ben"), "⟦2⟧, Benjamin and ⟦1⟧");
  EXPECT_EQ(parameters.parameterize_typed("ben Ben"), "ben ⟦1⟧");
  EXPECT_EQ(parameters.fill(parameters.parameterize_url("/find?q=Ben+Lee")), "/find?q=Ben%20Lee");
}

TEST(IntentParameters, KnowsWhichWordsTheRequestDidNotGive) {
  const IntentParameters parameters(pattern_of(R"(book "Ada" a window seat)"), "Vegetarian.");
  EXPECT_THAT(parameters.foreign_words("⟦1⟧: window, vegetarian, 14A"), ElementsAre("14a"));
  EXPECT_TRUE(parameters.is_named("Window seat"));
  EXPECT_FALSE(parameters.is_named("Aisle seat"));
}

TEST(IntentParameters, AQuestionInsideAValueAsksForNoAnswer) {
  EXPECT_TRUE(asks_for_answer(pattern_of("Check the balance")));
  EXPECT_TRUE(asks_for_answer(pattern_of("何時？")));
  EXPECT_TRUE(asks_for_answer(pattern_of("open the report and list its totals")));
  EXPECT_FALSE(asks_for_answer(pattern_of(R"(add "Ada", whose town is "Oslo", to the list)")));
  EXPECT_FALSE(asks_for_answer(pattern_of(R"(post "who is there?" and check the box)")));
}

}  // namespace glovebox::agent

#include "glovebox/agent/replay/wording.hpp"

#include "support.hpp"

namespace glovebox::agent {

TEST(Wording, MarksOnlyWholeWordsAndTheLongestFirst) {
  const Wording wording(R"(merge "Ben" into "Ben Lee")", "");
  EXPECT_EQ(wording.mark_shown("BEN LEE, Benjamin and ben"), "⟦2⟧, Benjamin and ⟦1⟧");
  EXPECT_EQ(wording.mark_typed("ben Ben"), "ben ⟦1⟧");
  EXPECT_EQ(wording.fill(wording.mark_url("/find?q=Ben+Lee")), "/find?q=Ben%20Lee");
}

TEST(Wording, KnowsWhichWordsTheRequestDidNotGive) {
  const Wording wording(R"(book "Ada" a window seat)", "Vegetarian.");
  EXPECT_THAT(wording.foreign_words("⟦1⟧: window, vegetarian, 14A"), ElementsAre("14a"));
  EXPECT_TRUE(wording.is_named("Window seat"));
  EXPECT_FALSE(wording.is_named("Aisle seat"));
}

TEST(Wording, AQuestionInsideAValueAsksForNoAnswer) {
  EXPECT_TRUE(asks_for_answer("Check the balance"));
  EXPECT_TRUE(asks_for_answer("何時？"));
  EXPECT_FALSE(asks_for_answer(R"(post "who is there?" and check the box)"));
}

}  // namespace glovebox::agent

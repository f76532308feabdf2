#include "glovebox/protocol/intent_pattern.hpp"

#include "support.hpp"

namespace glovebox {

TEST(IntentPattern, QuotedValuesAndSecretsAreParameters) {
  const IntentPattern pattern = pattern_of(R"( sign in as 'O'Brien' with {{PIN}}, and don't send “a "b"” )");
  EXPECT_EQ(pattern.text, "sign in as ⟦1⟧ with ⟦2⟧, and don't send ⟦3⟧");
  EXPECT_THAT(pattern.values, ElementsAre("O'Brien", "{{PIN}}", R"(a "b")"));
}

TEST(IntentPattern, NothingElsePassesForAPlaceholder) {
  EXPECT_NE(pattern_of(R"(copy "a" to ⟦1⟧)").text, "copy ⟦1⟧ to ⟦1⟧");
  EXPECT_EQ(fill_placeholders(escape_placeholders("⟦1⟧") + " ⟦1⟧ ⟦2%⟧", {"⟦2⟧", "a b"}), "⟦1⟧ ⟦2⟧ a%20b");
}

TEST(IntentPattern, ASiteIsItsSchemeHostAndPort) {
  EXPECT_EQ(site_of_url("https://ada:pw@Shop.example:8443/a@b?c"), "https://shop.example:8443");
  EXPECT_EQ(site_of_url("about:blank"), "");
}

}  // namespace glovebox

#include "glovebox/protocol/secret_mask.hpp"

#include "support.hpp"

namespace glovebox {

TEST(SecretMask, FindsEachSpelling) {
  SecretMask mask;
  mask.add("PW", R"(a"b c&9)");
  for (const std::string spelling : {R"(a"b c&9)", R"(A"B C&9)", "a%22b+c%269", "a%2522b%2520c%25269",
                                     R"(a\"b c\u00269)", "a&quot;b c&amp;9", R"(a"**b** c&9)", "a_b c&9"}) {
    EXPECT_EQ(mask.in_text("<" + spelling + ">"), "<{{PW}}>") << spelling;
  }
  EXPECT_EQ(mask.in_text(R"(a"b c…)"), "{{PW}}…");
  EXPECT_EQ(mask.in_text("a b c 9"), "a b c 9");
}

TEST(SecretMask, FindsAValueThatLooksLikeAnEscapeOrLostItsSeparators) {
  SecretMask mask;
  mask.add("PW", "%25x-9 z");
  for (const char* spelling : {"%25x-9 z", "%2525x-9+z", "%25x9z", "%25 x~~9~~z"})
    EXPECT_EQ(mask.in_text(spelling), "{{PW}}") << spelling;
}

TEST(SecretMask, FindsTheLongestValueAfterANearMiss) {
  SecretMask mask;
  const std::string value = std::string(4095, 'a') + "b";
  mask.add("KEY", value);
  EXPECT_EQ(mask.in_text("aa" + value), "aa{{KEY}}");
}

TEST(SecretMask, TheLongerOfTwoValuesWinsAndPlaceholdersStayWhole) {
  SecretMask mask;
  mask.add("USER", "user");
  mask.add("MAIL", "user@a.com");
  EXPECT_EQ(mask.in_text("user@a.com user {{USER}}"), "{{MAIL}} {{USER}} {{USER}}");
  EXPECT_EQ(to_text(mask.in_json(parse_json(R"({"user":["user",1]})"))), R"({"user":["{{USER}}",1]})");
}

}  // namespace glovebox

#include "glovebox/base/text.hpp"

#include "support.hpp"

namespace glovebox {

TEST(Text, ClipsBetweenCharacters) {
  EXPECT_EQ(clip("añb", 2), "a…");
  EXPECT_EQ(clip("añb", 4), "añb");
}

TEST(Text, QuotedTextStaysOnOneLine) {
  EXPECT_EQ(quote("a\"\n\x1b[2J"), R"("a\"\n\u001b[2J")");
}

TEST(Text, FindsWhatIsNotUtf8) {
  EXPECT_EQ(find_invalid_utf8("añ€😀"), std::nullopt);
  for (const char* bad : {"a\xC3", "a\xC0\x80", "a\xED\xA0\x80", "a\xF4\x90\x80\x80", "a\x80"})
    EXPECT_EQ(find_invalid_utf8(bad), 1);
}

TEST(Text, Base64IsReadUpToTheFirstOtherByte) {
  EXPECT_EQ(to_base64("hi?>"), "aGk/Pg==");
  for (const char* spelled : {"aGk=", "aGk", "aGl", "aGk?=", "aGk\naGk="})
    EXPECT_EQ(from_base64(spelled), "hi") << spelled;
  EXPECT_EQ(from_base64("aGk/P"), "hi?");
}

TEST(Text, SplittingKeepsEmptyPieces) {
  EXPECT_THAT(split(",a,", ','), ElementsAre("", "a", ""));
  EXPECT_THAT(split({}, ','), ElementsAre(""));
}

TEST(Text, NothingIsReplacedTwiceOrForAnEmptyPattern) {
  EXPECT_EQ(replace_all("aaa", "aa", "a"), "aa");
  EXPECT_EQ(replace_all("ab", "", "x"), "ab");
}

TEST(Text, NumbersAreWholeTexts) {
  EXPECT_EQ(parse_count("42"), 42);
  EXPECT_EQ(parse_amount("0.5"), 0.5);
  for (const char* bad : {"", "-1", "1x", " 1", "1.5", "99999999999999999999"})
    EXPECT_EQ(parse_count(bad), std::nullopt) << bad;
  for (const char* bad : {"", "-1", "nan", "1s"}) EXPECT_EQ(parse_amount(bad), std::nullopt) << bad;
}

}  // namespace glovebox

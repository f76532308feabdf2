#include "glovebox/protocol/secret_mask.hpp"

#include <fmt/format.h>

#include <random>

#include "support.hpp"

namespace glovebox {
namespace {

std::string repeated(std::string_view piece, std::size_t bytes) {
  std::string text;
  while (text.size() < bytes) text += piece;
  return text;
}

// Random values, and random spellings of them.
class Speller {
 public:
  std::size_t below(std::size_t end) { return random_() % end; }

  std::string text_of(std::string_view alphabet, std::size_t bytes) {
    std::string text;
    while (text.size() < bytes) text += alphabet[below(alphabet.size())];
    return text;
  }

  std::string spell(std::string_view value) {
    std::string spelling = spell(value.front());
    for (const char byte : value.substr(1)) {
      if ((byte == ' ' || byte == '-') && below(4) == 0) continue;
      if (below(8) == 0)
        spelling += std::array{" ", "-", "\n", "+", "%20", "*", "**", "`", "~~"}.at(below(9));
      spelling += spell(byte);
    }
    return spelling;
  }

 private:
  std::string spell(char byte) {
    const int code = static_cast<unsigned char>(byte);
    std::vector<std::string> ways(4, std::string(1, byte));
    ways.insert(ways.end(), {fmt::format("%{:02X}", code), fmt::format("%25{:02x}", code)});
    if (code < 128 && std::isalnum(code) != 0) {
      ways.emplace_back(1, static_cast<char>(std::toupper(code)));
    } else if (code < 128) {
      ways.insert(ways.end(), {"_", fmt::format("\\{}", byte), fmt::format("\\u{:04X}", code),
                               fmt::format("&#{};", code), fmt::format("&#x{:x};", code)});
    }
    return ways[below(ways.size())];
  }

  std::mt19937 random_{1};  // NOLINT(bugprone-random-generator-seed)
};

}  // namespace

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

TEST(SecretMask, MasksAnySpellingOfAnyValueAndNothingAroundIt) {
  Speller speller;
  for (int round = 0; round < 300; ++round) {
    SecretMask mask;
    std::string text;
    std::string expected;
    for (const char letter : std::string_view("klmnopq")) {
      const std::string value = letter + speller.text_of("ab25 -%&\\\"*\xC3\xA9", speller.below(90)) + "z";
      mask.add({letter}, value);
      const std::string around = speller.text_of("xy1 -%&\\{", speller.below(20)) + "y";
      const bool is_cut = value.size() > 9 && value[7] == 'a' && value[8] == 'b';
      text += around + (is_cut ? speller.spell(value.substr(0, 8)) + "…" : speller.spell(value));
      expected += around + "{{" + letter + (is_cut ? "}}…" : "}}");
    }
    ASSERT_EQ(mask.in_text(text), expected) << text;
    ASSERT_EQ(mask.in_text(expected), expected);
  }
}

// A mask counts its work, and withholds a text for which that is not linear. So these results show its cost.
TEST(SecretMask, LongAndRepetitiveTextsAreMaskedInLinearWork) {
  Speller speller;
  SecretMask mask;
  for (int number = 10; number < 42; ++number)
    mask.add(std::to_string(number), fmt::format("secret-{}-{}", number, speller.text_of("abc123!%-", 12)));
  const std::string half(2047, 'a');
  mask.add("END", half + half + "c");
  mask.add("MIDDLE", half + "b" + half);
  for (const char* piece : {"a", "%", "-", "\\", "{", "secret-1", "Some words, and more. "}) {
    const std::string text = repeated(piece, 850000) + ".";
    EXPECT_TRUE(mask.in_text(std::string(text).append(half).append("b").append(half)) == text + "{{MIDDLE}}")
        << piece;
  }
}

TEST(SecretMask, ATextThatWouldTakeTooLongIsWithheldWhole) {
  SecretMask mask;
  mask.add("PW", "a" + std::string(4094, '-') + "b");
  EXPECT_EQ(mask.in_text("ab, ab"), "{{PW}}, {{PW}}");
  EXPECT_EQ(mask.in_text(repeated("ab", 100000)), SecretMask::kUnchecked);
  const Json strings = mask.in_json(std::vector<std::string>(50000, "ab"));
  EXPECT_EQ(strings.front(), "{{PW}}");
  EXPECT_EQ(strings.back(), std::string(SecretMask::kUnchecked));
}

}  // namespace glovebox

#include "agent/browser/tools/keyboard.hpp"

#include <fmt/format.h>

#include "support.hpp"

namespace glovebox::agent {
namespace {

// "+code/modifiers/text" for a press, "-code/modifiers" for a release, or text that arrives whole.
std::vector<std::string> strokes(const std::vector<InputEvent>& events) {
  std::vector<std::string> words;
  for (const InputEvent& event : events) {
    if (const auto* key = std::get_if<KeyEvent>(&event)) {
      words.push_back(key->down ? fmt::format("+{}/{}/{}", key->code, key->modifiers, key->text)
                                : fmt::format("-{}/{}", key->code, key->modifiers));
    } else {
      words.push_back(std::get<TextEvent>(event).text);
    }
  }
  return words;
}

}  // namespace

TEST(Keyboard, HoldsModifiersAroundAKeyThatThenTypesNothing) {
  EXPECT_THAT(strokes(press_keys("ctrl+Shift+A")),
              ElementsAre("+ControlLeft/2/", "+ShiftLeft/10/", "+KeyA/10/", "-KeyA/10", "-ShiftLeft/2",
                          "-ControlLeft/0"));
  EXPECT_EQ(strokes(press_keys("Control+A")).at(1), "+KeyA/2/");
}

TEST(Keyboard, TakesAliasesFunctionKeysAndThePlusSign) {
  EXPECT_THAT(strokes(press_keys("esc  F5 +")),
              ElementsAre("+Escape/0/", "-Escape/0", "+F5/0/", "-F5/0", "+Equal/8/+", "-Equal/8"));
}

TEST(Keyboard, NamesWhatItDoesNotKnow) {
  EXPECT_THAT(error_of([] { press_keys("F13"); }), HasSubstr(R"(unknown key "F13")"));
  EXPECT_THAT(error_of([] { press_keys("Hyper+A"); }), HasSubstr(R"(unknown modifier "Hyper")"));
  EXPECT_THAT(error_of([] { press_keys("Control+"); }), HasSubstr("unknown key"));
}

TEST(Keyboard, TypesWhatItLacksAsWholeCharacters) {
  EXPECT_THAT(strokes(type_text("A好é\r\n")),
              ElementsAre("+KeyA/8/A", "-KeyA/8", "好é", "+Enter/0/\r", "-Enter/0"));
}

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/protocol/record.hpp"

namespace glovebox {

inline constexpr std::size_t kMaxQuestionBytes = 2000;
inline constexpr std::size_t kMaxChoices = 20;
inline constexpr std::size_t kMaxChoiceBytes = 200;
inline constexpr std::size_t kMaxAnswerBytes = 10000;

// What the model asks its user. The choices are suggestions, and any text is an answer.
struct AskedQuestion {
  std::string text;
  std::vector<std::string> choices;
  std::optional<std::string> secret;  // the answer becomes the session's secret of this name
  std::optional<std::string> site;    // the only host on which that may be typed
  std::optional<bool> takeover;       // the user is asked to do something in the browser
};
GLOVEBOX_RECORD(AskedQuestion, text, choices, secret, site, takeover)

// The arguments of ask_user. Throws invalid_request for those that are no question.
AskedQuestion question_in_arguments(const Json& arguments);

Json to_stored(AskedQuestion question);
AskedQuestion question_from_stored(Json stored);

GLOVEBOX_ENUM(QuestionEnd, kAnswered, kDeclined, kExpired, kTurnEnded)

}  // namespace glovebox

#include "glovebox/protocol/question.hpp"

#include <algorithm>

#include "record_codec.hpp"

namespace glovebox {

AskedQuestion question_in_arguments(const Json& arguments) {
  const Fields fields(arguments, {"question", "choices", "secret", "takeover"});
  AskedQuestion question{fields.required_string("question"),
                         fields.strings("choices").value_or(std::vector<std::string>())};
  if (question.text.size() > kMaxQuestionBytes)
    throw fields.error("question", "may be 2,000 bytes long at most. Ask more briefly.");
  const auto is_unfit = [](const std::string& one) {
    return trim(one).empty() || one.size() > kMaxChoiceBytes;
  };
  if (question.choices.size() > kMaxChoices || std::ranges::any_of(question.choices, is_unfit))
    throw fields.error("choices", "may hold 20 at most, each of 1 to 200 bytes.");
  if (const std::string name = fields.string("secret").value_or(""); !name.empty()) question.secret = name;
  if (fields.boolean("takeover").value_or(false)) question.takeover = true;
  if (question.secret && (question.takeover || !question.choices.empty()))
    throw fields.error("secret", R"(cannot go with "choices" or "takeover".)");
  return question;
}

Json to_stored(AskedQuestion question) {
  return codec::write(std::move(question));
}

AskedQuestion question_from_stored(Json stored) {
  return codec::read<AskedQuestion>(std::move(stored));
}

}  // namespace glovebox

#include "question_prompt.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/base/url.hpp"
#include "terminal.hpp"

namespace glovebox::cli {
namespace {

bool asks_for_secret(const Json& question) {
  return member(question, "secret").is_string();
}

bool asks_for_takeover(const Json& question) {
  return member(question, "takeover") == true;
}

std::vector<std::string> choices_of(const Json& question) {
  std::vector<std::string> choices;
  for (const Json& choice : member(question, "choices"))
    if (choice.is_string()) choices.push_back(choice.get<std::string>());
  return choices;
}

std::string prompt_for(const Json& question) {
  if (asks_for_secret(question)) {
    const std::string site = string_member(question, "site");
    const std::string reach = site.empty() ? "" : fmt::format(", and it can be typed only on {}", site);
    return fmt::format("The model never sees it{}. Your answer (not shown):", reach);
  }
  if (asks_for_takeover(question)) return "Press Enter when it is done, or type an answer:";
  return choices_of(question).empty() ? "Your answer:" : "A number, or your own answer:";
}

// Empty if the line is no answer.
std::string answer_in(const std::string& line, const Json& question) {
  std::string words(trim(line));
  if (words.empty()) return asks_for_takeover(question) ? "Done" : "";
  if (asks_for_secret(question)) return line;  // spaces may be part of a password
  const std::vector<std::string> choices = choices_of(question);
  // Where the choices are numbers themselves, "2" means the choice "2".
  for (const std::string& choice : choices)
    if (choice == words) return words;
  const std::int64_t number = parse_count(words).value_or(0);
  if (number < 1 || number > std::ssize(choices)) return words;
  return choices[static_cast<std::size_t>(number - 1)];
}

}  // namespace

Task<> answer_question(Client& client, Json question, std::stop_token settled) {
  if (settled.stop_requested()) co_return;
  remark("The agent asks: " + string_member(question, "text"), Tone::kAsking);
  if (!asks_for_secret(question)) show_choices(question);
  const std::string link = string_member(question, "takeover_url");
  if (!link.empty()) remark("Take over the browser at " + link);

  const std::string path = "/api/questions/" + percent_encode(string_member(question, "question_id"));
  const std::string prompt = prompt_for(question);
  const Typing typing = asks_for_secret(question) ? Typing::kHidden : Typing::kShown;
  for (;;) {
    const auto line = co_await read_line(prompt, typing, settled);
    if (settled.stop_requested()) co_return;
    if (!line) break;
    const std::string answer = answer_in(*line, question);
    if (answer.empty()) continue;
    const Json body = {{"answer", answer}};
    try {
      co_await client.ask("POST", path, body);
      co_return;
    } catch (const Error& problem) {
      remark(problem.message(), Tone::kBad);
      if (problem.code() == ErrorCode::kConflict) co_return;
    }
  }
  remark("The input has ended. Until the question expires, it can be answered in the console.");
}

void show_choices(const Json& question) {
  int number = 0;
  for (const std::string& choice : choices_of(question))
    remark(fmt::format("  {}. {}", ++number, replace_all(choice, "\n", " ")));
}

void show_question_end(const Json& resolved) {
  const std::string reason = string_member(resolved, "reason");
  if (reason == "answered") {
    remark("Answered.", Tone::kFaint);
  } else {
    remark(reason == "expired" ? "No answer came in time." : "The question no longer waits.");
  }
}

}  // namespace glovebox::cli

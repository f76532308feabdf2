#pragma once

#include <stop_token>

#include "client.hpp"

// The agent's questions, on the terminal. A `question` is the data of that event.
namespace glovebox::cli {

// Puts the question, and prompts until the gateway takes an answer, the input ends or `settled` is stopped.
Task<> answer_question(Client& client, Json question, std::stop_token settled);
void show_choices(const Json& question);
// Takes the data of `question_resolved`.
void show_question_end(const Json& resolved);

}  // namespace glovebox::cli

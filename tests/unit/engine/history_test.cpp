#include "glovebox/agent/engine/history.hpp"

#include "glovebox/protocol/journal.hpp"
#include "support.hpp"

namespace glovebox::agent {
namespace {

History history_with_two_calls() {
  History history;
  history.apply(journal::Message{journal::Role::kUser, parse_json(R"([{"type":"text","text":"go"}])")});
  history.apply(journal::Message{journal::Role::kAssistant,
                                 parse_json(R"([{"type":"thinking","thinking":"","signature":"s"},
    {"type":"tool_use","id":"a","name":"n","input":{}}, {"type":"tool_use","id":"b","name":"n","input":{}}])")});
  return history;
}

}  // namespace

TEST(History, AnswersEachOpenCallOnce) {
  History history = history_with_two_calls();
  history.apply(journal::Call{"a", "n"});
  history.apply(journal::Result{"a", mcp::ToolResult::success(" ")});
  history.apply(journal::Message{journal::Role::kUser, history.answers_for_open_calls("Not run")});

  const Json& answers = history.messages().at(2).at("content");
  EXPECT_EQ(answers.at(0).at("content").at(0).at("text"), "(no output)");
  EXPECT_EQ(answers.at(1).at("tool_use_id"), "b");
  EXPECT_EQ(history.answers_for_open_calls(""), Json::array());
}

TEST(History, ANewPromptDropsTheThinkingThatTheOldOneSigned) {
  History history = history_with_two_calls();
  history.apply(journal::Prompt{"other"});
  EXPECT_THAT(to_text(history.messages()), Not(HasSubstr("signature")));
  EXPECT_EQ(history.messages().at(1).at("content").size(), 2);
}

TEST(History, CacheBreakpointsAreNotKept) {
  History history = history_with_two_calls();
  EXPECT_THAT(history.messages_for_request(), HasSubstr("cache_control"));
  EXPECT_EQ(history.messages(), history_with_two_calls().messages());
}

TEST(History, NotesOfTurnsWithoutTheModelAreBounded) {
  History history;
  for (int turn = 0; turn <= 150; ++turn) history.apply(journal::Intent{std::to_string(turn)});
  EXPECT_THAT(history.earlier_notes(), StartsWith("(50 older lines are left out.)\nThe user asked: \"50\""));
}

}  // namespace glovebox::agent

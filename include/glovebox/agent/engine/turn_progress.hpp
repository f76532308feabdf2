#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/model_stream.hpp"

namespace glovebox::agent {

// The result of a call that ran before any model was asked.
struct DoneStep {
  std::string text;
  bool failed = false;
  bool is_unknown = false;  // the sandbox went while it ran
};

// How far the latest turn has come, folded from the journal, so that a new sandbox can go on with it.
struct TurnProgress {
  void apply(const JournalEntry& entry);

  bool has_started_work = false;  // and so its `url` was opened
  std::vector<DoneStep> steps;    // those before the model was asked
  bool has_asked_model = false;
  int replies = 0;
  std::optional<ModelReply> final_reply;  // a reply that calls no tool, with nothing after it
  std::optional<std::string> given_up;    // the reason, once task_failed has run
  std::optional<std::string> answer;      // once task_done has run
  std::optional<Json> asked;              // the arguments, if the last call that ran was a question
  bool has_unchecked_action = false;      // in the last reply, with no script or wait for a text after it

 private:
  void take_result(const journal::Result& closed);

  journal::Call open_call_;
};

}  // namespace glovebox::agent

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/agent/engine/circles.hpp"
#include "glovebox/agent/engine/model_client.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

struct Situation;

// What a conversation is given at its start. It does not change during the turn.
struct Briefing {
  std::vector<door::to_agent::ModelChoice> models;  // each is tried when the one before is not to be had
  int max_retries = 0;
  Json tools;  // the answer to tools/list
  std::string instructions;
  std::string session_note;  // about the browser, and true all session, such as which secrets it has
  std::string turn_note;     // about the browser, for this turn alone, such as what a restart lost
  std::string today;
  std::function<Task<std::string>()> list_files;
};

// The rules of one turn with a model, which are the same whichever engine runs the loop: steps, fallback,
// compaction, the order of calls, and the check of the answer.
class Conversation {
 public:
  Conversation(TurnContext& turn, ModelClient& client, Briefing briefing);

  [[nodiscard]] TurnContext& turn() const { return turn_; }
  [[nodiscard]] const Json& tools() const { return briefing_.tools; }
  [[nodiscard]] const std::string& system_prompt() const { return system_prompt_; }
  [[nodiscard]] const std::string& model_name() const { return model().name; }
  [[nodiscard]] const std::optional<Outcome>& outcome() const { return outcome_; }

  // Adds the request and the page to the history. A turn that resumes may turn out to have its outcome.
  Task<> open();
  [[nodiscard]] bool needs_room() const;
  Task<> make_room();

  // `fields` is the request's "system", "tools" and "messages", as JSON text. True if the reply has calls to
  // run. If not, there is an outcome, or else the history or the model has changed and must be asked again.
  Task<bool> ask(std::string fields);
  [[nodiscard]] const ModelReply& reply() const { return reply_; }
  [[nodiscard]] std::vector<std::string> call_ids() const;
  // After one call of a reply has failed, the rest are skipped.
  Task<mcp::ToolResult> run_call(std::string call_id);
  void answer_open_calls();

 private:
  [[nodiscard]] const door::to_agent::ModelChoice& model() const { return briefing_.models.at(model_index_); }
  [[nodiscard]] bool has_fallback() const { return model_index_ + 1 < briefing_.models.size(); }
  [[nodiscard]] std::int64_t context_tokens() const;
  [[nodiscard]] std::int64_t tokens() const;
  Task<> resume();
  Task<Situation> look_around();
  // Nothing if the model gives none.
  Task<std::string> ask_for_summary(std::size_t max_bytes);
  [[nodiscard]] std::string request_with(const std::string& fields) const;
  // Takes the outcome from a call that ends the turn, if the last was one.
  bool end_by_call();
  void note_prompt();
  Task<> check_output();
  Task<mcp::ToolResult> act(std::string call_id, std::string name, Json input);
  [[nodiscard]] mcp::ToolResult refuse_arguments(const std::string& name) const;

  // In conversation_recovery.cpp. The first and the last throw an Error unless the model can be asked again.
  void recover_from(const ModelFailure& failure);
  bool mend_history(Remedy remedy);
  void nudge();

  TurnContext& turn_;
  ModelClient& client_;
  Briefing briefing_;
  std::string system_prompt_;
  std::string tools_text_;
  std::size_t model_index_ = 0;
  int steps_ = 0;
  int repairs_ = 0;
  int overflows_ = 0;
  std::int64_t overflowed_at_ = 0;  // tokens, until the history has been compacted for it
  int nudges_ = 0;                  // in a row
  int mends_ = 0;
  bool was_just_mended_ = false;
  bool needs_fresh_history_ = false;
  ModelReply reply_;
  std::string why_skipped_;
  std::map<std::pair<std::string, std::string>, int> failures_;  // by tool and arguments
  Circles circles_;
  std::optional<Outcome> outcome_;
};

}  // namespace glovebox::agent

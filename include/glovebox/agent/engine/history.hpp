#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "glovebox/agent/engine/digest.hpp"
#include "glovebox/agent/engine/notebook.hpp"
#include "glovebox/agent/engine/turn_progress.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/protocol/journal.hpp"

namespace glovebox::agent {

// Few texts take more tokens than a third of their bytes. For those, the provider's refusal corrects it.
inline constexpr std::int64_t kBytesForToken = 3;

// The messages as JSON text, with cache breakpoints where this request and the one before it end. They are
// left as they were.
std::string with_cache_breakpoints(Json& messages);

// The model's view of a session, folded from its journal. The same entries always give the same
// messages, and a message that has been answered never changes, as thinking signatures demand.
class History {
 public:
  void apply(const JournalEntry& entry);

  [[nodiscard]] const Json& messages() const { return messages_; }
  [[nodiscard]] const std::string& prompt_fingerprint() const { return prompt_fingerprint_; }
  [[nodiscard]] bool has_call(const std::string& call_id) const { return call_ids_.contains(call_id); }

  [[nodiscard]] const Digest& digest() const { return digest_; }
  [[nodiscard]] const Notebook& notebook() const { return notebook_; }
  [[nodiscard]] const TurnProgress& progress() const { return progress_; }
  // A high estimate of the messages' tokens.
  [[nodiscard]] std::int64_t tokens() const { return tokens_; }
  // Past these, the API has tighter limits or refuses the request, whatever its tokens.
  [[nodiscard]] bool has_many_images() const { return images_ > 20 || image_bytes_ > 20'000'000; }
  [[nodiscard]] bool has_images() const { return images_ > 0; }
  [[nodiscard]] bool has_thinking() const;
  // What this model has shown that it takes, or 0.
  [[nodiscard]] std::int64_t learned_context_tokens() const { return learned_context_tokens_; }

  // A failed tool_result, with this text, for each call of the last reply that has no result.
  [[nodiscard]] Json answers_for_open_calls(const std::string& text) const;

  // What happened without the model since its last message, a line each: before this turn, and in it.
  [[nodiscard]] std::string earlier_notes() const;
  [[nodiscard]] std::string current_notes() const;

  std::string messages_for_request() { return with_cache_breakpoints(messages_); }

 private:
  void take(const journal::Prompt& prompt);
  void take(const journal::Intent& intent);
  void take(const journal::Resume& resume);
  void take(const journal::Message& message);
  void take(const journal::Call& call);
  void take(const journal::Result& result);
  void take(const journal::Compact& compact);
  void take(const journal::Mend& mend);
  void take(const journal::End& end);

  void add_message(journal::Role role, const Json& content);
  void drop_blocks(bool (*is_dropped)(const Json&));
  void reset_counts();
  void count(const Json& block);

  Json messages_ = Json::array();
  Digest digest_;
  Notebook notebook_;
  TurnProgress progress_;
  std::int64_t tokens_ = 0;
  int images_ = 0;
  std::size_t image_bytes_ = 0;
  std::int64_t learned_context_tokens_ = 0;
  std::string prompt_fingerprint_;
  std::set<std::string> call_ids_;
  std::vector<std::string> open_calls_;
  std::map<std::string, std::string> calls_without_model_;
  std::deque<std::string> earlier_notes_;
  std::size_t forgotten_notes_ = 0;
  std::string intent_note_;
  std::vector<std::string> current_notes_;
};

}  // namespace glovebox::agent

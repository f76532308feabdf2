#pragma once

#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "glovebox/common/json.hpp"

namespace glovebox::agent {

// The model's view of a session, folded from its journal. The same entries always give the same
// messages, and a message that has been answered never changes, as thinking signatures demand.
class History {
 public:
  void apply(const Json& entry);

  [[nodiscard]] const Json& messages() const { return messages_; }
  [[nodiscard]] const std::string& prompt_fingerprint() const { return prompt_fingerprint_; }
  [[nodiscard]] bool has_call(const std::string& call_id) const { return call_ids_.contains(call_id); }

  // A failed tool_result, with this text, for each call of the last reply that has no result.
  [[nodiscard]] Json answers_for_open_calls(const std::string& text) const;

  // What happened without the model since its last message, a line each: before this turn, and in it.
  [[nodiscard]] std::string earlier_notes() const;
  [[nodiscard]] std::string current_notes() const;

  // The messages as JSON text, with cache breakpoints where this request and the one before it end.
  std::string messages_for_request();

 private:
  void add_message(const std::string& role, const Json& content);
  void add_result(const std::string& call_id, const Json& result);
  void start_turn(const Json& entry);
  void drop_thinking();

  Json messages_ = Json::array();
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

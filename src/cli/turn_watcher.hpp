#pragma once

#include <deque>
#include <memory>

#include "client.hpp"
#include "glovebox/protocol/sse.hpp"

namespace glovebox::cli {

// The user's part in a running turn: answering its approvals and questions, and Ctrl-C, which cancels it.
class TurnWatcher {
 public:
  TurnWatcher(const Executor& executor, Client& client);
  TurnWatcher(const TurnWatcher&) = delete;
  TurnWatcher& operator=(const TurnWatcher&) = delete;
  ~TurnWatcher();

  void know_turn(const std::string& session_id, const std::string& turn_id);
  void take(const SseMessage& event);
  // For a tool call, whose own answer has no events: reads them from the session's log.
  void follow_tool_call(const std::string& session_id, std::int64_t after_event, const std::string& tool);
  [[nodiscard]] bool was_interrupted() const;

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace glovebox::cli

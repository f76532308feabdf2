#pragma once

#include <optional>
#include <string>
#include <variant>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/protocol/event.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

// An action that waits for a person.
struct Approval {
  std::string approval_id;
  std::string turn_id;
  std::string call_id;
  std::string summary;
  std::int64_t expires_ms = 0;
  Deadline deadline;
};

// A question that waits for the user. Unlike an approval, it outlasts its sandbox and its gateway.
struct Question {
  event::Question shown;
  Deadline deadline;

  [[nodiscard]] bool wants_takeover() const { return shown.takeover.value_or(false); }
};

// A question's id holds its session's, so that no index is needed to find one.
inline std::string new_question_id(std::string_view session_id) {
  return new_id("qst") + std::string(session_id.substr(std::min(session_id.find('_'), session_id.size())));
}
inline bool is_question_id(std::string_view id) {
  return id.starts_with("qst_");
}
inline std::string session_of_question(std::string_view question_id) {
  return "ses" + std::string(question_id.substr(std::min(question_id.rfind('_'), question_id.size())));
}

// A call that has passed the gate, and has no result yet. An approval or a question belongs to its call, and
// so can neither wait without one nor carry over to the next.
struct OpenCall {
  struct NotAsked {};
  struct Approved {};
  struct Declined {};
  struct Answered {
    mcp::ToolResult result;
  };

  std::string call_id;
  std::string tool;
  Deadline since;  // it was logged, or its approval ended
  std::variant<NotAsked, Approval, Approved, Declined, Question, Answered> consent;
  // For a tool that the gateway runs, until it does.
  std::optional<Json> unclaimed_arguments;
  bool has_saved_state = false;

  [[nodiscard]] bool outlasts_sandbox() const { return is<Question>() || is<Answered>(); }

  template <typename Consent>
  [[nodiscard]] bool is() const {
    return std::holds_alternative<Consent>(consent);
  }
};

// A call that the gateway runs itself, as it was logged.
struct WorkspaceCall {
  std::string call_id;
  std::string name;
  Json arguments;
  bool has_web = false;
};

}  // namespace glovebox::gateway

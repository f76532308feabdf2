#pragma once

#include <optional>
#include <string>
#include <variant>

#include "glovebox/base/json.hpp"
#include "glovebox/base/time.hpp"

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

// A call that has passed the gate, and has no result yet. An approval belongs to its call, and so can neither
// wait without one nor carry over to the next.
struct OpenCall {
  struct NotAsked {};
  struct Approved {};
  struct Declined {};

  std::string call_id;
  std::string tool;
  Deadline since;  // it was logged, or its approval ended
  std::variant<NotAsked, Approval, Approved, Declined> consent;
  // For a tool that the gateway runs, until it does.
  std::optional<Json> unclaimed_arguments;
  bool has_saved_state = false;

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
};

}  // namespace glovebox::gateway

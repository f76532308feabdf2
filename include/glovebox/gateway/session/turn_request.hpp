#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/common/turn.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A session's fixed and kept fields: those that it holds, or those that a request sets.
struct SessionSettings {
  std::optional<std::string> model;
  std::optional<std::vector<std::string>> allowed_domains;
  std::optional<std::string> instructions;

  // These, with the kept fields of `change`. Throws conflict if it has another value for a fixed field.
  [[nodiscard]] SessionSettings updated_by(const SessionSettings& change) const;
  bool operator==(const SessionSettings&) const = default;
};

void to_json(Json& json, const SessionSettings& settings);
void from_json(const Json& json, SessionSettings& settings);

struct TurnRequest {
  std::string turn_id;
  TurnSpec spec;
  double timeout_s = 0;
  bool interrupt = false;
  SessionSettings settings;
  std::optional<Idempotency> idempotency;
};

}  // namespace glovebox::gateway

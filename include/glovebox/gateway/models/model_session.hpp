#pragma once

#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/access/budget.hpp"
#include "glovebox/gateway/access/caller.hpp"

namespace glovebox::gateway {

// Permission for one model call, and whom to charge for it.
struct ModelGrant {
  std::string turn_id;
  std::vector<ModelName> models;  // the session's, and its fallbacks
  Caller caller;
  std::optional<Budget> turn_budget;
  std::string trace_id;
};

// What the model proxy needs of a session. No call is sent without a grant, and its usage is reported as it
// streams, perhaps after the turn has ended.
class ModelSession {
 public:
  virtual ~ModelSession() = default;

  [[nodiscard]] virtual const std::string& session_id() const = 0;
  // Nothing unless a turn is running and has model calls left. Each grant uses one up.
  virtual std::optional<ModelGrant> grant_model_call() = 0;
  // Whether that turn is running, and nothing has told it to stop.
  [[nodiscard]] virtual bool goes_on(const std::string& turn_id) const = 0;
  virtual void add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage) = 0;
  virtual void stop_at_limit(const std::string& turn_id, const Error& limit) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/access/budget.hpp"
#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/egress/egress_rules.hpp"
#include "glovebox/protocol/mcp.hpp"

namespace glovebox::gateway {

struct ModelGrant {
  std::string turn_id;
  std::vector<ModelName> models;  // the session's, and its fallbacks
  Caller caller;
  std::optional<Budget> turn_budget;
  std::string trace_id;
};

// The session behind a door. A door with none lets nothing through.
class DoorTenant {
 public:
  virtual ~DoorTenant() = default;

  [[nodiscard]] virtual const SessionRecord& session() const = 0;
  // Nothing unless a turn is running and has model calls left. Each grant uses one up.
  virtual std::optional<ModelGrant> grant_model_call() = 0;
  virtual void add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage) = 0;
  virtual void stop_at_limit(const std::string& turn_id, const Error& limit) = 0;
  virtual void note_saved_file(const std::string& path) = 0;
  // Nothing unless a call is open and the secret has a seed.
  [[nodiscard]] virtual std::optional<std::string> one_time_code(const std::string& name) const = 0;
  // Runs the open call to a command or a file, once. Throws not_granted if there is none that may run.
  virtual Task<mcp::ToolResult> run_open_call() = 0;
  // The recording for the running turn on that site, or null. Throws not_granted unless it asked for replay.
  virtual Task<Json> find_recording(std::string site) = 0;

  [[nodiscard]] virtual EgressPolicy egress_policy() const = 0;
  // Fires when the policy changes, so that no connection outlives the rules that allowed it.
  [[nodiscard]] virtual std::stop_token egress_changes() const = 0;

  [[nodiscard]] virtual SecretMask mask() const = 0;
  // Adds to the audit trail, with the session's secrets masked.
  virtual void report(const char* kind, const std::string& message) = 0;
};

}  // namespace glovebox::gateway

#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/egress/egress_session.hpp"
#include "glovebox/gateway/models/model_session.hpp"
#include "glovebox/protocol/shell_messages.hpp"

namespace glovebox::gateway {

// The session that a sandbox works for, as its door sees it. The session decides what is allowed at each
// request, so a sandbox gains nothing by asking at another time. A door with no session lets nothing through.
class DoorSession : public ModelSession, public EgressSession {
 public:
  [[nodiscard]] virtual const SessionRecord& session() const = 0;
  virtual void note_saved_file(const std::string& path) = 0;
  // Nothing unless a call is open and the secret has a seed.
  [[nodiscard]] virtual std::optional<std::string> one_time_code(const std::string& name) const = 0;
  // Runs the open call to a command or a file, once. Throws not_granted if there is none that may run.
  // A script's actions go to `act`.
  virtual Task<mcp::ToolResult> run_open_call(door::shell::ActionHandler act) = 0;
  [[nodiscard]] virtual bool shell_has_web() const = 0;
  // The recording for the running turn on that site, or null. Throws not_granted unless it asked for replay.
  virtual Task<Json> find_recording(std::string site) = 0;
  // Those of other words that are near the turn's, the nearest first.
  virtual Task<Json> find_near_recordings(std::string site) = 0;
  // The parts of the browser's saved state, as in SessionStore.
  virtual Task<> put_state_part(std::int64_t number, std::string bytes) = 0;
  virtual Task<std::optional<std::string>> find_state_part(std::int64_t number) = 0;

  [[nodiscard]] virtual SecretMask mask() const = 0;
  // Adds to the audit log, with the session's secrets masked.
  virtual void report(const char* kind, const std::string& message) = 0;

  [[nodiscard]] const std::string& session_id() const final { return session().session_id; }
  void report_blocked_host(const std::string& reason) final { report(audit_kind::kHostBlocked, reason); }
};

}  // namespace glovebox::gateway

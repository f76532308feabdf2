#pragma once

#include <stop_token>
#include <string>

#include "glovebox/gateway/egress/call_back.hpp"
#include "glovebox/gateway/egress/egress_rules.hpp"

namespace glovebox::gateway {

// What the egress proxy needs of a session. The policy is read again for each connection.
class EgressSession {
 public:
  virtual ~EgressSession() = default;

  [[nodiscard]] virtual EgressPolicy egress_policy() const = 0;
  // Fires when the policy changes, so that no connection outlives the rules that allowed it.
  [[nodiscard]] virtual std::stop_token egress_changes() const = 0;
  // False while another replica may have taken the session over. Nothing may go out then.
  [[nodiscard]] virtual bool may_act() const = 0;
  // A server that one of its commands has started on that port, if its browser may open one.
  virtual Task<std::optional<CallBack>> connect_to_own_server(std::uint16_t port) = 0;
  virtual void report_blocked_host(const std::string& reason) = 0;
};

}  // namespace glovebox::gateway

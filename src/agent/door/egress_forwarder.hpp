#pragma once

#include <deque>
#include <optional>
#include <string>

#include "glovebox/agent/door_address.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::agent {

// The loopback port that Chromium or a command takes for its proxy. It passes proxy requests, and no others,
// to the door, and adds the token, which they never hold.
class EgressForwarder {
 public:
  enum class Client : std::uint8_t { kChromium, kCommands };

  EgressForwarder(const Executor& executor, DoorAddress door, Client client);

  [[nodiscard]] std::uint16_t port() const { return listener_.port(); }
  // The door's reason, if its last answer for this server was a refusal.
  [[nodiscard]] std::optional<std::string> explain_failure(const HostPort& server) const;
  // The last few reasons, which are then forgotten.
  std::vector<std::string> take_refusals();

 private:
  Task<bool> forward_within_sandbox(net::HttpExchange& exchange, HostPort server) const;
  Task<> forward(net::HttpExchange& exchange);
  void note_answer(const HostPort& server, const std::optional<std::string>& refusal);

  DoorAddress door_;
  Client client_;
  std::deque<std::pair<HostPort, std::string>> refusals_;
  net::Listener listener_;
  net::HttpServer server_;
};

}  // namespace glovebox::agent

#pragma once

#include "door_client.hpp"
#include "egress_forwarder.hpp"
#include "glovebox/agent/shell/mirror.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::agent {

// Serves a session's second sandbox: it runs commands, and keeps /workspace in step with the gateway.
class ShellAgent final : BlobStore {
 public:
  ShellAgent(const Executor& executor, net::WebSocket control, const DoorAddress& door);

  // Ends when the control socket closes.
  Task<> serve();

 private:
  Task<> fetch(std::string sha256, const Descriptor& file) override;
  Task<std::string> store(const Descriptor& file, std::int64_t size) override;

  Task<> answer(Json order, std::stop_token stop);
  Task<Json> synchronize(Json order, std::stop_token stop);

  Executor executor_;
  net::WebSocket control_;
  DoorClient door_;
  EgressForwarder egress_;
  Mirror mirror_;
  std::vector<std::string> environment_;
};

}  // namespace glovebox::agent

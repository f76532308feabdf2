#pragma once

#include "agent/door/door_client.hpp"
#include "agent/door/egress_forwarder.hpp"
#include "glovebox/agent/shell/mirror.hpp"
#include "glovebox/net/websocket.hpp"
#include "glovebox/protocol/shell_messages.hpp"

namespace glovebox::agent {

// Serves a session's second sandbox: it runs commands and scripts, and keeps /workspace in step with the
// gateway.
class ShellAgent final : BlobStore {
 public:
  ShellAgent(const Executor& executor, net::WebSocket control, const DoorAddress& door);

  // Ends when the control socket closes.
  Task<> serve();

 private:
  Task<> fetch(std::string sha256, const Descriptor& file) override;
  Task<std::string> store(const Descriptor& file, std::int64_t size) override;
  Task<Batch> fetch_batch(Batch names) override { return exchange_batch("POST", std::move(names)); }
  Task<Batch> store_batch(Batch blobs) override { return exchange_batch("PUT", std::move(blobs)); }
  Task<Batch> exchange_batch(std::string method, Batch pieces);

  // Sends the reply that the work comes to. A failure ends the sandbox, as the mirror's state is then
  // unknown.
  Task<> answer(Task<door::shell::Reply> work);
  Task<door::shell::Reply> synchronize(door::shell::Sync order, std::stop_token stop);
  Task<door::shell::Answer> request_action(std::int64_t quota_bytes, door::shell::Action action);
  Task<door::shell::Reply> upload(door::shell::Upload order);
  Task<> connect_browser(door::shell::Connect order);

  Executor executor_;
  net::WebSocket control_;
  DoorClient door_;
  EgressForwarder egress_;
  Mirror mirror_;
  std::vector<std::string> environment_;
  std::optional<door::shell::Answer> answer_;
  Signal answered_;
};

}  // namespace glovebox::agent

#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "glovebox/common/net/websocket.hpp"
#include "glovebox/common/sandbox_kind.hpp"
#include "glovebox/gateway/door/model_proxy.hpp"
#include "glovebox/gateway/door/tenant.hpp"
#include "glovebox/gateway/files/workspaces.hpp"

namespace glovebox::gateway {

// What every door leads to.
struct DoorServices {
  ModelProxy& model;
  const EgressConfig& egress;
  const Outbound& outbound;
  Workspaces& workspaces;
};

// One sandbox's only way out: a folder that holds a Unix socket, the company's CA and, until
// it is first used, a token.
// All that comes through is hostile input.
class Door {
 public:
  // Makes the folder, which goes again with the door.
  Door(const Executor& executor, std::filesystem::path folder, SandboxKind kind, DoorServices services);
  Door(const Door&) = delete;
  Door& operator=(const Door&) = delete;
  ~Door();

  // The control socket, which the agent may open once.
  Task<std::optional<net::WebSocket>> accept_control(Deadline deadline, std::stop_token stop);
  void admit(std::weak_ptr<DoorTenant> tenant);

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::unique_ptr<net::HttpServer> server_;
};

}  // namespace glovebox::gateway

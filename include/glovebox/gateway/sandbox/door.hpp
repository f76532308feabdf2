#pragma once

#include <filesystem>
#include <memory>
#include <optional>

#include "glovebox/gateway/egress/call_back.hpp"
#include "glovebox/gateway/egress/outbound.hpp"
#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/models/model_proxy.hpp"
#include "glovebox/gateway/sandbox/door_session.hpp"
#include "glovebox/net/websocket.hpp"
#include "glovebox/protocol/sandbox_kind.hpp"

namespace glovebox::gateway {

// The services behind every door. They outlive all doors.
struct DoorServices {
  ModelProxy& model;
  const EgressConfig& egress;
  const Outbound& outbound;
  Workspaces& workspaces;
};

class DoorPort;

// One sandbox's only way out. Each request needs the sandbox's token, and is treated as hostile input. Until
// a session is admitted, it serves only the control socket.
class Door {
 public:
  Door(SandboxKind kind, DoorServices services);
  Door(const Door&) = delete;
  Door& operator=(const Door&) = delete;
  ~Door();

  // Makes a folder, which goes again with the door. It holds a Unix socket, the company's CA and, until it
  // is first used, the token.
  void open_in_folder(const Executor& executor, std::filesystem::path folder);
  // Returns the claim, which the port trades for the token once.
  std::string open_on_port(DoorPort& port);

  // The control socket, which the agent may open once.
  Task<std::optional<net::WebSocket>> accept_control(Deadline deadline, std::stop_token stop);
  void admit(std::weak_ptr<DoorSession> session);
  // Nothing at the deadline, or if the door goes. Until this is awaited, the id is refused.
  Task<std::optional<CallBack>> accept_call_back(std::string id, Deadline deadline);

  struct State;

 private:
  std::shared_ptr<State> state_;
  std::unique_ptr<net::HttpServer> server_;
  std::unique_ptr<OnExit> place_on_port_;
};

}  // namespace glovebox::gateway

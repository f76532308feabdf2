#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/gateway/sandbox/backend.hpp"
#include "glovebox/gateway/sandbox/door.hpp"
#include "glovebox/gateway/sandbox/outputs.hpp"

namespace glovebox::gateway {

// A sandbox whose agent has said that it is ready. Once it is lost it stays lost, and what is sent to it is
// dropped. What it sends is untrusted.
class Sandbox {
 public:
  virtual ~Sandbox() = default;

  [[nodiscard]] virtual const std::string& id() const = 0;
  // From now on its door serves this session.
  virtual void admit(std::weak_ptr<DoorSession> session) = 0;

  virtual void send(std::string message) = 0;
  // Sends the order that is made of a new id, and gives the connection with which the sandbox answers it.
  using CallBackOrder = std::function<std::string(const std::string& id)>;
  virtual Task<std::optional<CallBack>> ask_to_call_back(CallBackOrder /*order*/, Deadline /*deadline*/) {
    co_return std::nullopt;
  }
  // The agent's next message, or nothing once the sandbox is lost or destroyed.
  virtual Task<std::optional<std::string>> receive() = 0;
  [[nodiscard]] virtual bool is_lost() const = 0;
  virtual Task<> wait_until_lost() = 0;
  // How a lost sandbox ended, such as "ran out of memory".
  virtual Task<std::string> explain_loss() = 0;
  // Gives the reason why it is about to be destroyed, a sentence that is kept with its output.
  virtual void blame(std::string fault) = 0;

  virtual Task<> destroy() = 0;
};

// Starts sandboxes. A launch gives one that is ready, or leaves nothing behind.
class Launcher {
 public:
  virtual ~Launcher() = default;
  // Throws sandbox_unavailable, or no_capacity where a cluster is full.
  virtual Task<std::shared_ptr<Sandbox>> launch(SandboxKind kind, StartWatch watch) = 0;
  // As Backend::sweep().
  virtual Task<> sweep(std::string instance_id) = 0;
  // The function is called for a fault that must stop the gateway, such as Pods with an open network.
  virtual void on_misconfiguration(std::function<void(const Error&)> function) = 0;
};

// Tries the backends in order until one's sandbox reaches its door, and then keeps to that one.
std::unique_ptr<Launcher> make_launcher(Executor executor, std::vector<std::unique_ptr<Backend>> backends,
                                        DoorServices services, SandboxOutputs& outputs, BrowserSetup browser);

}  // namespace glovebox::gateway

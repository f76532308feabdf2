#pragma once

#include <sys/types.h>

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/config/data_folder.hpp"
#include "glovebox/gateway/sandbox/door_port.hpp"
#include "glovebox/net/http_client.hpp"
#include "glovebox/protocol/sandbox_kind.hpp"

namespace glovebox::gateway {

// The user "agent". No distribution gives this id to anyone else.
inline constexpr uid_t kAgentUser = 65520;

inline constexpr std::size_t kOutputKeptBytes = std::size_t{64} * 1024;

// How whoever waits for a start calls it off, and hears of delays.
struct StartWatch {
  std::stop_token stop;
  // Hears why a start stands still though it has not failed, and nothing once it goes on.
  std::function<void(const std::optional<Error>&)> on_delay = [](const std::optional<Error>&) {};
};

// Where a backend's sandboxes find their doors: in folders under this one, or on the port.
struct DoorSite {
  std::filesystem::path folder;
  DoorPort* port = nullptr;
};

// How long the launcher waits on a backend, and what tells it that a sandbox is lost.
struct BackendTiming {
  Duration start_limit = std::chrono::seconds(60);
  Duration ending_limit = std::chrono::seconds(2);  // for the cause, once a sandbox is lost
  // Whether a sandbox is lost as soon as Instance::wait() ends. If not, it lives while its control socket is
  // open, as a restart of the Docker daemon ends the wait and not the container.
  bool ending_is_final = false;
};

// What a backend needs to start one sandbox. It has either a door_folder or a claim.
struct SandboxPlan {
  std::string sandbox_id;
  SandboxKind kind = SandboxKind::kBrowser;
  std::filesystem::path door_folder;
  std::int64_t workspace_bytes = 0;  // the size of a shell's /workspace
  std::string claim;                 // in place of the folder, for a door on the port
  StartWatch watch;
  BrowserSetup browser;  // what its Chromium starts with
};

// Why an instance ended, in words that complete "The sandbox …".
struct Ending {
  std::string cause;    // such as "exited with status 1"
  std::string cure;     // a sentence, if one is known
  bool has_run = true;  // false if it never started, and so has no output
};

inline void keep_end_of(std::string& output, std::size_t bytes = kOutputKeptBytes) {
  output.erase(0, output.size() - std::min(output.size(), bytes));
}

// A container, a Pod, or a process in its namespaces. Its owner must call destroy().
class Instance {
 public:
  virtual ~Instance() = default;

  virtual void note_ready() {}
  // Waits for it to end by itself. After a stop, says what is known.
  virtual Task<Ending> wait(std::stop_token stop) = 0;
  // The last kOutputKeptBytes that it has printed. Never throws.
  virtual Task<std::string> output() = 0;
  // Ends it and removes all that is left of it. Never throws.
  virtual Task<> destroy() = 0;
};

// A way to run the agent in isolation. Failures are Errors that name the cause and the cure. The code
// is no_capacity where a cluster is full, and invalid_config where the gateway must not run.
class Backend {
 public:
  virtual ~Backend() = default;

  [[nodiscard]] virtual std::string name() const = 0;
  // Removes what an earlier gateway on this data folder left.
  virtual Task<DoorSite> prepare(StartWatch watch) = 0;
  // Removes the sandboxes of a replica that was lost, as far as this one can reach them. Call it after
  // prepare().
  virtual Task<> sweep(std::string instance_id) = 0;
  virtual Task<std::unique_ptr<Instance>> start(SandboxPlan plan) = 0;
  // Sentences on the limits that the host could not apply. Known once a sandbox has started.
  [[nodiscard]] virtual std::vector<std::string> missing_limits() const = 0;
  [[nodiscard]] virtual BackendTiming timing() const { return {}; }
};

std::unique_ptr<Backend> make_docker_backend(net::HttpClient& http, const SandboxConfig& config,
                                             const DataFolder& data);
std::unique_ptr<Backend> make_bubblewrap_backend(Executor executor, const SandboxConfig& config,
                                                 const DataFolder& data);
std::unique_ptr<Backend> make_kubernetes_backend(Executor executor, net::HttpClient& http,
                                                 const Config& config, const DataFolder& data);

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <memory>
#include <set>

#include "api.hpp"
#include "pod_state.hpp"

namespace glovebox::gateway {

// A Pod that the gateway holds. The watch keeps its state current, and never takes an ending back.
struct Pod {
  std::string name;
  bool is_known_to_exist = false;
  PodState state;
  Signal changed;
};

// This gateway's Pods, as one watch shows them. A Pod with its label that nobody holds is deleted: that is
// the sweep, and it also catches one whose creation seemed to fail.
class Pods : public std::enable_shared_from_this<Pods> {
 public:
  Pods(Executor executor, net::HttpClient& http, const Config& config, const std::string& instance_id);

  // Sweeps, and starts the watch. Once that has worked, it does nothing.
  Task<> start(std::stop_token stop);
  // Ends all work in the background. The HTTP client is not used after this.
  void stop() { stopping_.request_stop(); }

  Task<std::shared_ptr<Pod>> create(Json specification, std::stop_token stop);
  // Neither throws. If the API server is away, the removal goes on in the background.
  Task<> remove(std::string name);
  Task<std::string> read_log(std::string name);
  // Begins to remove another gateway's Pods.
  Task<> remove_all_of(std::string instance_id);

 private:
  Task<std::string> list(std::stop_token stop);
  Task<> follow(std::string& version);
  void take_event(const Json& event, std::string& version);
  void observe(const Json& described, bool is_gone);
  void begin_removal(const std::string& name);
  static Task<> keep_watching(std::shared_ptr<Pods> self, std::string version);
  static Task<> keep_deleting(std::shared_ptr<Pods> self, std::string name);

  Executor executor_;
  KubernetesApi api_;
  SandboxConfig sandbox_;
  std::string selector_;
  std::map<std::string, std::shared_ptr<Pod>> held_;
  std::set<std::string> unwanted_;
  Signal deleted_;
  bool is_watching_ = false;
  std::stop_source stopping_;
};

}  // namespace glovebox::gateway

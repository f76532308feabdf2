#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/sandbox/backend.hpp"

namespace glovebox::gateway {

// What matters of a Pod, as the cluster last described it.
struct PodState {
  std::string node;
  bool is_known_to_node = false;
  std::string why_unscheduled;  // the scheduler's words
  std::optional<std::int64_t> exit_status;
  std::optional<Ending> ending;  // set as soon as the Pod can serve no more
};

PodState state_of_pod(const Json& pod, const SandboxConfig& config);
Ending deleted_pod();

}  // namespace glovebox::gateway

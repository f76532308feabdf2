#pragma once

#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

inline constexpr const char* kPodInstanceLabel = "glovebox.instance";

// What differs from one Pod to the next. The rest comes from the config.
struct PodPlan {
  std::string name;
  std::string_view kind;  // a SandboxKind's name, or the probe's
  std::string instance_id;
  std::string fingerprint;
  std::string claim;
  std::int64_t workspace_bytes = 0;
  std::vector<std::string> doubtful_nodes;
};

// A Pod that meets the "restricted" Pod Security level.
Json pod_specification(const PodPlan& plan, const Config& config);

}  // namespace glovebox::gateway

#include "pod_state.hpp"

#include <fmt/format.h>

#include "../isolation.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

// The item of the list whose `key` is `value`, or null.
Json item_with(const Json& list, std::string_view key, std::string_view value) {
  for (const Json& item : list) {
    if (string_member(item, key) == value) return item;
  }
  return nullptr;
}

std::string reason_of(const Json& report) {
  return quote(fmt::format("{}: {}", string_member(report, "reason"), trim(string_member(report, "message"))),
               600);
}

// The kubelet would retry these ever more rarely, so the start fails and the pool tries a new Pod.
std::optional<Ending> failure_to_start(const Json& waiting) {
  const std::string reason = string_member(waiting, "reason");
  if (reason.find("Image") != std::string::npos || reason == "RegistryUnavailable") {
    return Ending{
        "could not get its image: " + reason_of(waiting),
        "Put it where the nodes can pull it, and check [sandbox] image and [kubernetes] image_pull_secrets.",
        false};
  }
  if (!reason.ends_with("Error")) return std::nullopt;
  return Ending{"could not be made: " + reason_of(waiting),
                "Check [sandbox] image and [kubernetes] seccomp_profile.", false};
}

Ending ending_of_container(const Json& terminated, const SandboxConfig& config) {
  const std::string reason = string_member(terminated, "reason");
  const std::int64_t status = integer_member(terminated, "exitCode");
  if (reason == "OOMKilled") return {.cause = out_of_memory(config)};
  if (reason == "StartError")
    return {"could not be run: " + reason_of(terminated),
            "Build [sandbox] image from the same source as the gateway.", false};
  if (status != door::pod::kReachedForbiddenStatus) return {.cause = describe_exit_status(status)};
  return {"found that no NetworkPolicy holds it in",
          "Apply the policy in deploy/kubernetes, with a network plugin that enforces it on every node.",
          false};
}

std::optional<Ending> ending_of_pod(const Json& pod, const Json& container, const SandboxConfig& config) {
  const Json& status = member(pod, "status");
  const bool is_deleted = member(member(pod, "metadata"), "deletionTimestamp").is_string();
  const bool has_failed = member(status, "phase") == "Failed";
  const Json disruption = item_with(member(status, "conditions"), "type", "DisruptionTarget");
  // The cluster may withdraw a disruption, so it counts only once the Pod is deleted or has failed.
  if ((is_deleted || has_failed) && member(disruption, "status") == "True")
    return Ending{.cause = "was evicted (" + reason_of(disruption) + ")"};
  if (is_deleted) return deleted_pod();
  if (member(status, "reason") == "DeadlineExceeded")
    return Ending{.cause = "reached its [kubernetes] deadline_s"};
  if (has_failed && member(status, "reason").is_string())
    return Ending{.cause = "was ended by its node (" + reason_of(status) + ")"};
  if (member(container, "terminated").is_object())
    return ending_of_container(member(container, "terminated"), config);
  if (has_failed) return Ending{.cause = "failed, and the cluster gave no reason"};
  return failure_to_start(member(container, "waiting"));
}

}  // namespace

Ending deleted_pod() {
  return {.cause = "was deleted from the cluster"};
}

PodState state_of_pod(const Json& pod, const SandboxConfig& config) {
  const Json& status = member(pod, "status");
  const Json container = member(item_with(member(status, "containerStatuses"), "name", "agent"), "state");
  const Json scheduled = item_with(member(status, "conditions"), "type", "PodScheduled");
  PodState state{.node = string_member(member(pod, "spec"), "nodeName"),
                 .is_known_to_node = member(status, "startTime").is_string(),
                 .ending = ending_of_pod(pod, container, config)};
  if (member(scheduled, "reason") == "Unschedulable") state.why_unscheduled = reason_of(scheduled);
  if (const Json& code = member(member(container, "terminated"), "exitCode"); code.is_number_integer())
    state.exit_status = code.get<std::int64_t>();
  return state;
}

}  // namespace glovebox::gateway

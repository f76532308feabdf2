#include "pod_specification.hpp"

#include <fmt/format.h>

#include "../isolation.hpp"
#include "glovebox/gateway/sandbox/backend.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

// An agent with no Chromium and no commands takes a few MiB.
constexpr int kLoneAgentMb = 32;
constexpr double kLoneAgentCpus = 0.01;

Json pod_variables(const PodPlan& plan, const Config& config) {
  const KubernetesConfig& cluster = config.kubernetes;
  Json variables = Json::array();
  const auto add = [&variables](const char* name, std::string_view value) {
    variables.push_back({{"name", name}, {"value", value}});
  };
  const auto address = [&cluster](int port) {
    return HostPort{cluster.door_host, static_cast<std::uint16_t>(port)}.text();
  };
  add(door::kKindVariable, plan.kind);
  add(door::kSetupVariable, to_text(config.browser.setup));
  add(door::pod::kDoorVariable, address(cluster.door_port));
  add(door::pod::kFingerprintVariable, plan.fingerprint);
  add(door::pod::kClaimVariable, plan.claim);
  if (!cluster.accept_open_network) add(door::pod::kForbiddenVariable, address(cluster.probe_port));
  // A runtime's default filter forbids the namespaces that Chromium's own sandbox makes.
  if (cluster.seccomp_profile.empty()) add(door::kNoChromiumSandboxVariable, "1");
  return variables;
}

Json pod_resources(const PodPlan& plan, const Config& config) {
  const auto amounts = [&config](double cpus, int memory_mb) {
    return Json{{"cpu", fmt::format("{:.0f}m", 1000 * std::min(cpus, config.sandbox.cpus))},
                {"memory", fmt::format("{}Mi", std::min(memory_mb, config.sandbox.memory_mb))}};
  };
  const bool is_alone = plan.kind == name_of(SandboxKind::kTab);
  return {
      {"limits", amounts(config.sandbox.cpus, config.sandbox.memory_mb)},
      {"requests", is_alone ? amounts(kLoneAgentCpus, kLoneAgentMb)
                            : amounts(config.kubernetes.request_cpus, config.kubernetes.request_memory_mb)}};
}

Json container_security(const PodPlan& plan, const KubernetesConfig& cluster) {
  Json security = {{"allowPrivilegeEscalation", false},
                   {"readOnlyRootFilesystem", true},
                   {"capabilities", {{"drop", {"ALL"}}}}};
  // That profile allows Chromium's namespaces, so a Pod with no use for them keeps the runtime's default.
  const bool keeps_default =
      plan.kind == name_of(SandboxKind::kShell) || plan.kind == name_of(SandboxKind::kTab);
  if (!cluster.seccomp_profile.empty() && !keeps_default)
    security["seccompProfile"] = {{"type", "Localhost"}, {"localhostProfile", cluster.seccomp_profile}};
  return security;
}

void add_memory_folder(Json& spec, const char* name, std::string_view path, std::int64_t bytes) {
  spec["volumes"].push_back(
      {{"name", name}, {"emptyDir", {{"medium", "Memory"}, {"sizeLimit", std::to_string(bytes)}}}});
  spec["containers"][0]["volumeMounts"].push_back({{"name", name}, {"mountPath", path}});
}

void add_placement(Json& spec, const PodPlan& plan, const KubernetesConfig& cluster) {
  if (!cluster.runtime_class.empty()) spec["runtimeClassName"] = cluster.runtime_class;
  if (!cluster.node_selector.empty()) spec["nodeSelector"] = cluster.node_selector;
  for (const std::string& taint : cluster.tolerations)
    spec["tolerations"].push_back({{"key", taint}, {"operator", "Exists"}});
  if (plan.doubtful_nodes.empty()) return;
  Json others;
  for (const std::string& node : plan.doubtful_nodes)
    others["matchFields"].push_back({{"key", "metadata.name"}, {"operator", "NotIn"}, {"values", {node}}});
  spec["affinity"]["nodeAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"].push_back(
      {{"weight", 100}, {"preference", others}});
}

}  // namespace

Json pod_specification(const PodPlan& plan, const Config& config) {
  const KubernetesConfig& cluster = config.kubernetes;
  const Json container = {{"name", "agent"},
                          {"image", config.sandbox.image},
                          {"command", {"/usr/bin/tini", "--", "/usr/bin/glovebox-pod-agent"}},
                          {"env", pod_variables(plan, config)},
                          {"resources", pod_resources(plan, config)},
                          {"securityContext", container_security(plan, cluster)}};
  Json spec = {{"containers", Json::array({container})},
               {"restartPolicy", "Never"},
               {"activeDeadlineSeconds", cluster.deadline_s},
               {"terminationGracePeriodSeconds", 1},
               {"automountServiceAccountToken", false},
               {"enableServiceLinks", false},
               {"hostname", "sandbox"},
               // The door looks names up. Any other look-up fails at once.
               {"dnsPolicy", "None"},
               {"dnsConfig", {{"nameservers", {"127.0.0.1"}}}},
               {"securityContext",
                {{"runAsNonRoot", true},
                 {"runAsUser", kAgentUser},
                 {"runAsGroup", kAgentUser},
                 {"seccompProfile", {{"type", "RuntimeDefault"}}}}}};
  add_memory_folder(spec, "tmp", "/tmp", scratch_bytes(config.sandbox));
  add_memory_folder(spec, "shm", "/dev/shm", scratch_bytes(config.sandbox));
  if (plan.kind == name_of(SandboxKind::kShell))
    add_memory_folder(spec, "workspace", door::kWorkspaceInSandbox, plan.workspace_bytes);
  add_placement(spec, plan, cluster);
  for (const std::string& secret : cluster.image_pull_secrets)
    spec["imagePullSecrets"].push_back({{"name", secret}});

  Json metadata = {{"name", plan.name},
                   {"labels",
                    {{"app.kubernetes.io/name", "glovebox"},
                     {"app.kubernetes.io/component", "sandbox"},
                     {"glovebox.kind", plan.kind},
                     {kPodInstanceLabel, plan.instance_id}}}};
  // A turn goes on in a new Pod, so neither a drain nor the autoscaler need wait for this one.
  metadata["annotations"]["cluster-autoscaler.kubernetes.io/safe-to-evict"] = "true";
  if (!cluster.owner_name.empty()) {
    metadata["ownerReferences"].push_back({{"apiVersion", "v1"},
                                           {"kind", "Pod"},
                                           {"name", cluster.owner_name},
                                           {"uid", cluster.owner_uid},
                                           {"controller", true}});
  }
  return {
      {"apiVersion", "v1"}, {"kind", "Pod"}, {"metadata", std::move(metadata)}, {"spec", std::move(spec)}};
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/sandbox/backend.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "pod_specification.hpp"
#include "pods.hpp"

namespace glovebox::gateway {
namespace {

// The scheduler goes on choosing a lost node for about a minute, until the cluster notices.
constexpr auto kNodeAnswerLimit = std::chrono::seconds(10);
constexpr auto kNodeDoubtTime = std::chrono::minutes(2);
constexpr auto kSlowStart = std::chrono::seconds(45);
// A kubelet looks at its containers once a second, and then reports.
constexpr auto kPodEndingLimit = std::chrono::seconds(5);

using DoubtfulNodes = std::map<std::string, Deadline>;

class PodInstance final : public Instance {
 public:
  PodInstance(Pods& pods, std::shared_ptr<Pod> pod, StartWatch watch, DoubtfulNodes& doubtful)
      : pods_(pods), pod_(std::move(pod)), watch_(std::move(watch)), doubtful_(doubtful) {}

  [[nodiscard]] const PodState& state() const { return pod_->state; }
  void note_ready() override { is_starting_ = false; }
  Task<std::string> output() override { return pods_.read_log(pod_->name); }
  Task<> destroy() override { return pods_.remove(pod_->name); }

  Task<Ending> wait(std::stop_token stop) override {
    while (!stop.stop_requested() && !state().ending) {
      const Deadline next_look = is_starting_ ? follow_start() : kNever;
      if (!state().ending) co_await pod_->changed.wait(next_look, stop);
    }
    Ending ending{.cause = "was removed"};
    co_return state().ending.value_or(ending);
  }

 private:
  // Reports what delays the start, and returns when to look again.
  Deadline follow_start() {
    const PodState& now = state();
    if (now.node.empty() && !now.why_unscheduled.empty()) {
      tell(Error(ErrorCode::kNoCapacity,
                 fmt::format("no node takes the Pod: {}. Try again, add a node, or check [kubernetes] "
                             "node_selector and request_memory_mb.",
                             now.why_unscheduled)));
      return kNever;
    }
    if (!now.node.empty()) placed_at_ = std::min(placed_at_, Clock::now());
    const bool awaits_node = !now.node.empty() && !now.is_known_to_node;
    const Deadline deadline =
        (now.node.empty() ? made_at_ : placed_at_) + (awaits_node ? kNodeAnswerLimit : kSlowStart);
    if (Clock::now() < deadline) {
      tell(std::nullopt);
      return deadline;
    }
    if (!now.node.empty()) doubtful_[now.node] = after(kNodeDoubtTime);
    if (!awaits_node) {
      tell(Error(ErrorCode::kIoError,
                 fmt::format("the Pod is slow to start. `kubectl describe pod {}` says why.", pod_->name)));
    } else {
      pod_->state.ending =
          Ending{fmt::format("was placed on the node {}, which does not answer", quote(now.node)),
                 "Try again.", false};
    }
    return kNever;
  }

  void tell(const std::optional<Error>& delay) {
    const std::string message = delay ? delay->message() : "";
    if (std::exchange(told_, message) != message) watch_.on_delay(delay);
  }

  Pods& pods_;
  std::shared_ptr<Pod> pod_;
  StartWatch watch_;
  DoubtfulNodes& doubtful_;
  bool is_starting_ = true;
  Deadline made_at_ = Clock::now();
  Deadline placed_at_ = kNever;
  std::string told_;
};

Task<> drop_connections(net::Listener listener) {
  for (bool is_open = true; is_open;) {
    const auto socket = co_await listener.accept();
    is_open = socket.has_value();
  }
}

class KubernetesBackend final : public Backend {
 public:
  KubernetesBackend(Executor executor, net::HttpClient& http, const Config& config, const DataFolder& data)
      : executor_(std::move(executor)),
        config_(config),
        instance_id_(data.instance_id()),
        pods_(std::make_shared<Pods>(executor_, http, config, instance_id_)) {}

  ~KubernetesBackend() override {
    pods_->stop();
    if (forbidden_) forbidden_->close();
  }

  [[nodiscard]] std::string name() const override { return "kubernetes"; }
  [[nodiscard]] BackendTiming timing() const override {
    return {seconds(config_.kubernetes.start_s), kPodEndingLimit, true};
  }

  [[nodiscard]] std::vector<std::string> missing_limits() const override {
    std::vector<std::string> missing = {
        "[sandbox] max_processes, which a Pod cannot set. Set the kubelet's podPidsLimit."};
    if (config_.kubernetes.seccomp_profile.empty())
      missing.emplace_back("Chromium's own sandbox, inside the Pod. It needs [kubernetes] seccomp_profile.");
    if (config_.kubernetes.accept_open_network)
      missing.emplace_back(
          "the check that Pods reach only their door, as [kubernetes] accept_open_network is set.");
    return missing;
  }

  Task<DoorSite> prepare(StartWatch watch) override {
    if (!port_) open_ports();
    co_await pods_->start(watch.stop);
    if (!config_.kubernetes.accept_open_network) co_await probe_policy(std::move(watch));
    DoorSite site{.port = port_.get()};
    co_return site;
  }

  Task<> sweep(std::string instance_id) override { return pods_->remove_all_of(std::move(instance_id)); }

  Task<std::unique_ptr<Instance>> start(SandboxPlan plan) override {
    PodPlan pod{.name = plan.sandbox_id,
                .kind = name_of(plan.kind),
                .claim = plan.claim,
                .workspace_bytes = plan.workspace_bytes};
    co_return co_await start_pod(std::move(pod), plan.watch);
  }

 private:
  [[nodiscard]] net::Listener listen(int port, std::string_view setting) const {
    try {
      return net::Listener::tcp(executor_, {config_.kubernetes.door_bind, static_cast<std::uint16_t>(port)});
    } catch (const Error& problem) {
      throw Error(ErrorCode::kInvalidConfig,
                  fmt::format("{}. Set another [kubernetes] {}, or door_bind.", problem.what(), setting));
    }
  }

  void open_ports() {
    const net::Listener door = listen(config_.kubernetes.door_port, "door_port");
    forbidden_ = listen(config_.kubernetes.probe_port, "probe_port");
    spawn(executor_, drop_connections(*forbidden_));
    port_ = std::make_unique<DoorPort>(door, config_.server.max_connections);
  }

  Task<std::unique_ptr<PodInstance>> start_pod(PodPlan plan, StartWatch watch) {
    plan.name = "glovebox-" + replace_all(plan.name, "_", "-");
    plan.instance_id = instance_id_;
    plan.fingerprint = port_->fingerprint();
    std::erase_if(doubtful_, [](const auto& node) { return node.second < Clock::now(); });
    for (const auto& node : doubtful_) plan.doubtful_nodes.push_back(node.first);
    auto pod = co_await pods_->create(pod_specification(plan, config_), watch.stop);
    co_return std::make_unique<PodInstance>(*pods_, std::move(pod), std::move(watch), doubtful_);
  }

  // The probe is a sandbox's Pod in all but its task, so the same policy selects it.
  Task<> probe_policy(StartWatch watch) {
    PodPlan plan{.name = new_id("probe"), .kind = door::pod::kProbeKind};
    const auto probe = co_await start_pod(std::move(plan), watch);
    std::stop_source over;
    const std::stop_callback on_stop(watch.stop, [&over] { over.request_stop(); });
    Timer limit(executor_);
    limit.set(after(timing().start_limit), [&over] { over.request_stop(); });
    Ending ending = co_await probe->wait(over.get_token());
    if (!probe->state().ending) ending = {"did not end in time", "See [kubernetes] start_s.", false};
    const std::int64_t status = probe->state().exit_status.value_or(-1);
    if (status != 0 && ending.has_run) {
      const std::string output = co_await probe->output();
      ending.cure = "It printed: " + quote(trim(output), 2000);
    }
    co_await probe->destroy();
    if (status == door::pod::kReachedForbiddenStatus) {
      throw Error(
          ErrorCode::kInvalidConfig,
          fmt::format(
              "A probe Pod reached the gateway's port {}, so no NetworkPolicy holds sandboxes in. "
              "Apply the one in deploy/kubernetes, with a network plugin that enforces it. Or, to "
              "let sandboxes reach all that the cluster can, set [kubernetes] accept_open_network = true.",
              config_.kubernetes.probe_port));
    }
    if (status != 0)
      throw Error(ErrorCode::kIoError, fmt::format("the probe Pod {}. {}", ending.cause, ending.cure));
    spdlog::info("a probe Pod reached the door, and was kept from another port");
  }

  Executor executor_;
  const Config& config_;
  std::string instance_id_;
  std::shared_ptr<Pods> pods_;
  std::unique_ptr<DoorPort> port_;
  std::optional<net::Listener> forbidden_;
  DoubtfulNodes doubtful_;
};

}  // namespace

std::unique_ptr<Backend> make_kubernetes_backend(Executor executor, net::HttpClient& http,
                                                 const Config& config, const DataFolder& data) {
  return std::make_unique<KubernetesBackend>(std::move(executor), http, config, data);
}

}  // namespace glovebox::gateway

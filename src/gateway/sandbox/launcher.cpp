#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "running_sandbox.hpp"

namespace glovebox::gateway {
namespace {

Error cannot_start(ErrorCode code, const std::string& causes) {
  return {code == ErrorCode::kNoCapacity ? code : ErrorCode::kSandboxUnavailable,
          "No sandbox could be started." + causes};
}

std::string cause_with(const Backend& backend, const std::exception& problem) {
  return fmt::format(" With {}: {}", backend.name(), problem.what());
}

class BackendLauncher final : public Launcher {
 public:
  BackendLauncher(Executor executor, std::vector<std::unique_ptr<Backend>> backends, DoorServices services,
                  SandboxOutputs& outputs, BrowserSetup browser)
      : executor_(std::move(executor)), services_(services), outputs_(outputs), browser_(std::move(browser)) {
    for (auto& backend : backends) candidates_.push_back({.backend = std::move(backend)});
  }

  Task<std::shared_ptr<Sandbox>> launch(SandboxKind kind, StartWatch watch) override {
    std::string causes;
    ErrorCode code = ErrorCode::kSandboxUnavailable;
    for (Candidate& candidate : candidates_) {
      if (watch.stop.stop_requested() || (chosen_ != nullptr && chosen_ != &candidate)) continue;
      try {
        const Deadline began = Clock::now();
        auto sandbox = co_await launch_on(candidate, kind, watch);
        metrics::kSandboxStartTime.observe(Clock::now() - began, {{"kind", std::string(name_of(kind))}});
        if (std::exchange(chosen_, &candidate) == nullptr) announce(*candidate.backend, causes);
        co_return sandbox;
      } catch (const Error& problem) {
        code = problem.code();
        if (code == ErrorCode::kInvalidConfig && misconfigured_) misconfigured_(problem);
        causes += cause_with(*candidate.backend, problem);
      } catch (const std::exception& problem) {
        causes += cause_with(*candidate.backend, problem);
      }
    }
    throw cannot_start(code, causes);
  }

  Task<> sweep(std::string instance_id) override {
    if (chosen_ != nullptr) co_await chosen_->backend->sweep(std::move(instance_id));
  }

  void on_misconfiguration(std::function<void(const Error&)> function) override {
    misconfigured_ = std::move(function);
  }

 private:
  struct Candidate {
    std::unique_ptr<Backend> backend;
    std::optional<DoorSite> doors;  // nothing until the backend is prepared
  };

  // One at a time, as preparing removes all old sandboxes, and a second run would remove a new one too.
  Task<DoorSite> prepare(Candidate& candidate, StartWatch watch) {
    while (is_preparing_ && !watch.stop.stop_requested()) co_await prepared_.wait(kNever, watch.stop);
    if (watch.stop.stop_requested()) throw Error(ErrorCode::kCancelled, "the gateway is stopping.");
    if (candidate.doors) co_return *candidate.doors;
    is_preparing_ = true;
    const OnExit over([this] {
      is_preparing_ = false;
      prepared_.notify();
    });
    const DoorSite doors = co_await candidate.backend->prepare(watch);
    candidate.doors = doors;
    co_return doors;
  }

  Task<std::shared_ptr<Sandbox>> launch_on(Candidate& candidate, SandboxKind kind, StartWatch watch) {
    watch.on_delay = [&backend = *candidate.backend,
                      tell = watch.on_delay](const std::optional<Error>& delay) {
      tell(delay ? std::optional(cannot_start(delay->code(), cause_with(backend, *delay))) : std::nullopt);
    };
    const DoorSite doors = co_await prepare(candidate, watch);
    const SandboxPlan plan{.sandbox_id = new_id("sbx"),
                           .kind = kind,
                           .workspace_bytes = services_.workspaces.quota_bytes(),
                           .watch = watch,
                           .browser = browser_};
    co_return co_await start_sandbox(executor_, *candidate.backend, doors, plan, services_, outputs_);
  }

  static void announce(const Backend& backend, const std::string& passed_over) {
    spdlog::info("sandboxes run on {}.{}", backend.name(), passed_over);
    for (const std::string& missing : backend.missing_limits())
      spdlog::warn("a sandbox limit could not be applied: {}", missing);
  }

  Executor executor_;
  DoorServices services_;
  SandboxOutputs& outputs_;
  BrowserSetup browser_;
  std::vector<Candidate> candidates_;
  Candidate* chosen_ = nullptr;
  bool is_preparing_ = false;
  Signal prepared_;
  std::function<void(const Error&)> misconfigured_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(Executor executor, std::vector<std::unique_ptr<Backend>> backends,
                                        DoorServices services, SandboxOutputs& outputs,
                                        BrowserSetup browser) {
  return std::make_unique<BackendLauncher>(std::move(executor), std::move(backends), services, outputs,
                                           std::move(browser));
}

}  // namespace glovebox::gateway

#pragma once

#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>

#include "glovebox/gateway/sandbox/sandbox.hpp"

namespace glovebox::gateway {

struct PoolSize {
  int warm = 0;
  int max = 0;
  std::string_view max_setting;  // its name in [sandbox]
  double queue_s = 0;
  // A cluster's faults tend to pass, so those who wait sit them out.
  bool is_on_cluster = false;
};

// Keeps `warm` sandboxes ready and at most `max` alive. A sandbox serves one session, and is then destroyed.
class SandboxPool {
 public:
  SandboxPool(Executor executor, Launcher& launcher, SandboxKind kind, PoolSize size);

  // Ends when the first sandbox, which is the probe, has started or failed, or on a stop.
  Task<> start(std::stop_token stop);
  // Destroys the warm sandboxes, and waits for all the others to be given back and gone.
  Task<> stop();

  // First come, first served. Throws sandbox_unavailable or no_capacity.
  Task<std::shared_ptr<Sandbox>> acquire(std::stop_token stop);
  void give_back(std::shared_ptr<Sandbox> sandbox);
  Task<> wait_until_gone(std::shared_ptr<Sandbox> sandbox);

  [[nodiscard]] const PoolSize& size() const { return size_; }
  // Why the latest start failed, or why one stands still. The pool keeps trying.
  [[nodiscard]] std::optional<Error> problem() const;
  // The cluster's reason, if it starts no sandbox and none is warm.
  [[nodiscard]] std::optional<Error> cluster_refusal() const;
  // How many of those waiting can be served only if a session gives up its sandbox.
  [[nodiscard]] int shortfall() const;
  void update_gauges() const;
  void on_shortfall(std::function<void()> make_room) { make_room_ = std::move(make_room); }
  // Called every few seconds while the cluster has no room for one who waits. All pools share that room.
  void on_starving(std::function<void()> function) { starving_ = std::move(function); }
  [[nodiscard]] bool has_spares() const { return !warm_.empty(); }
  // Destroys the warm sandboxes, and starts no others for a while.
  void give_up_spares();

 private:
  struct Waiter {
    std::shared_ptr<Sandbox> sandbox;
    std::optional<Error> failure;
    Signal served;
  };

  [[nodiscard]] int alive() const;
  [[nodiscard]] int coming() const;
  void balance();
  void watch_for_starving();
  void discard(std::shared_ptr<Sandbox> sandbox);
  void refill_after(Duration delay);
  void note_failure(const Error& failure);
  void note_delay(std::uint64_t launch, const std::optional<Error>& delay);
  void note_full_cluster();
  Task<> launch_one();
  Task<> watch(std::shared_ptr<Sandbox> sandbox);
  Task<> destroy(std::shared_ptr<Sandbox> sandbox);

  Executor executor_;
  Launcher& launcher_;
  SandboxKind kind_;
  PoolSize size_;
  std::deque<std::shared_ptr<Waiter>> waiters_;
  std::deque<std::shared_ptr<Sandbox>> warm_;
  std::vector<std::shared_ptr<Sandbox>> leaving_;
  int starting_ = 0;
  int leased_ = 0;
  bool proven_ = true;  // no start has failed since one worked, and no probe is due
  int failures_ = 0;
  std::optional<Error> problem_;
  std::uint64_t launches_ = 0;
  std::map<std::uint64_t, Error> unplaced_;  // launches that wait for a node, and why
  std::set<std::uint64_t> stuck_;            // launches that may yet work, but are not counted on
  std::optional<int> room_;                  // what the cluster held when it refused one more
  Deadline last_gone_;
  bool is_backing_off_ = false;
  Timer backoff_timer_;
  bool refill_is_paused_ = false;
  Timer refill_timer_;
  bool is_watching_for_starving_ = false;
  Timer starving_timer_;
  std::stop_source stopping_;
  std::function<void()> make_room_;
  std::function<void()> starving_;
  Signal changed_;
};

// A pool for each kind. Only Chromium starts slowly enough to be kept warm.
struct SandboxPools {
  SandboxPools(const Executor& executor, Launcher& launcher, const SandboxConfig& config);
  Task<> stop();

  SandboxPool browsers;
  SandboxPool tabs;
  SandboxPool shells;
};

}  // namespace glovebox::gateway

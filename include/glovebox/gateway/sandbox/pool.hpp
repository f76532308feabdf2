#pragma once

#include <deque>
#include <memory>
#include <optional>

#include "glovebox/gateway/sandbox/sandbox.hpp"
#include "glovebox/gateway/sandbox/shares.hpp"
#include "glovebox/gateway/sandbox/start_tracker.hpp"

namespace glovebox::gateway {

// One pool's share of [sandbox].
struct PoolSize {
  int warm = 0;
  int max = 0;
  std::string_view max_setting;  // the name of `max` in [sandbox], for errors
  double queue_s = 0;
};

// Who wants a sandbox.
struct SandboxClaim {
  CallerId caller;
  // Told its place in the queue, from 1, while it waits for another's sandbox to come back.
  std::function<void(int position)> on_queued;
};

class SandboxPool;

// Hears what a pool learns about room. It is called in the middle of a change, so it may read the pool but
// must not change it until later.
class PoolObserver {
 public:
  virtual ~PoolObserver() = default;

  // The backend had no room for one more sandbox.
  virtual void note_refusal(const SandboxPool& pool) = 0;
  // A start found room, and no other waits for any.
  virtual void note_all_placed(const SandboxPool& pool) = 0;
  virtual void note_sandbox_gone(const SandboxPool& pool) = 0;
  // The pool has served and started all that it can for now.
  virtual void note_balanced(const SandboxPool& pool) = 0;
};

// Keeps `warm` sandboxes ready and at most `max` alive. A sandbox serves one session, and is then destroyed.
class SandboxPool {
 public:
  SandboxPool(Executor executor, Launcher& launcher, PoolObserver& observer, SandboxKind kind, PoolSize size,
              StartPolicy policy);

  // Starts one sandbox to try the backend. Ends when that has started or failed, or on a stop.
  Task<> start(std::stop_token stop);
  // Destroys the warm sandboxes, and waits for all the others to be given back and gone.
  Task<> stop();

  // Callers are served in the order of Shares. Throws sandbox_unavailable or no_capacity.
  Task<std::shared_ptr<Sandbox>> acquire(std::stop_token stop, SandboxClaim claim);
  Task<std::shared_ptr<Sandbox>> acquire(std::stop_token stop) { return acquire(std::move(stop), {}); }
  // Tells the last so many waiters their places, where those have changed.
  void announce_queue(int length);
  // The caller who has far more than one who has used up half of its time in the queue.
  [[nodiscard]] std::optional<CallerId> find_hog() const;
  void give_back(std::shared_ptr<Sandbox> sandbox);
  Task<> wait_until_gone(std::shared_ptr<Sandbox> sandbox);
  // Destroys the warm sandboxes, and starts no others for that long. False if there were none.
  bool give_up_spares(Duration pause);

  [[nodiscard]] SandboxKind kind() const { return kind_; }
  [[nodiscard]] const PoolSize& size() const { return size_; }
  // Why the latest start failed, or why one stands still. The pool keeps trying.
  [[nodiscard]] std::optional<Error> problem() const { return starts_.problem(); }
  // The problem, if a new waiter would have to wait for it to pass.
  [[nodiscard]] std::optional<Error> blockage() const;
  [[nodiscard]] bool has_spares() const { return !warm_.empty(); }
  [[nodiscard]] int waiting() const { return static_cast<int>(waiters_.size()); }
  [[nodiscard]] int leased() const { return shares_.total(); }
  // Its sandboxes that take up room on the backend, from their start until they are gone.
  [[nodiscard]] int placed() const;
  [[nodiscard]] const StartTracker& starts() const { return starts_; }
  void update_gauges() const;

 private:
  struct Waiter {
    SandboxClaim claim;
    Deadline since = Clock::now();
    int position = 0;  // as last told
    std::shared_ptr<Sandbox> sandbox;
    std::optional<Error> failure;
    Signal answered;
  };

  [[nodiscard]] int alive() const;
  [[nodiscard]] bool needs_another() const;
  [[nodiscard]] std::vector<CallerId> waiting_callers() const;
  std::shared_ptr<Waiter> take_next_waiter();
  void balance();
  void discard(std::shared_ptr<Sandbox> sandbox);
  void note_failure(const Error& failure);
  void note_delay(StartTracker::Id start, const std::optional<Error>& delay);
  Task<> launch(StartTracker::Id start);
  Task<> watch_spare(std::shared_ptr<Sandbox> sandbox);
  Task<> destroy(std::shared_ptr<Sandbox> sandbox);

  Executor executor_;
  Launcher& launcher_;
  PoolObserver& observer_;
  SandboxKind kind_;
  PoolSize size_;
  StartTracker starts_;
  std::deque<std::shared_ptr<Waiter>> waiters_;
  std::deque<std::shared_ptr<Sandbox>> warm_;
  std::map<const Sandbox*, CallerId> lessees_;
  Shares shares_;
  std::vector<std::shared_ptr<Sandbox>> leaving_;
  Countdown refill_pause_;  // while it runs, sandboxes are started only for waiters
  std::stop_source stopping_;
  Signal changed_;
};

}  // namespace glovebox::gateway

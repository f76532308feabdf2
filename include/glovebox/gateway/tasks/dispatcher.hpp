#pragma once

#include <list>

#include "glovebox/gateway/access/key_ring.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "glovebox/gateway/store/storage.hpp"
#include "glovebox/gateway/tasks/definition.hpp"

namespace glovebox::gateway {

// What all work on tasks shares. It must outlive that work.
struct TaskContext {
  Executor executor;
  const Config& config;
  Storage& storage;
  Sessions& sessions;
  const KeyRing& keys;
  const Membership& members;
  std::function<void()> on_deliveries;  // some were committed
};

// Fires schedules, claims the runs that are due, and gives each a RunDriver. All that it knows is in the
// database, so any replica can go on with any run.
class Dispatcher {
 public:
  explicit Dispatcher(TaskContext context) : context_(std::move(context)) {}

  // Ends after the stop, once its runs have let go, which they do when the sessions close.
  Task<> run(std::stop_token stop);
  // Has it look now, and not within the second.
  void wake();
  // The same, after a request to cancel.
  void wake_for_cancel();

  // It is told when this replica has changed the run or the batch with that id.
  std::shared_ptr<Signal> changes_of(const std::string& id) { return changes_.find_or_make(id); }
  // Throws conflict if that version is gone, or the storage key does not open it.
  Task<std::shared_ptr<const TaskDefinition>> definition_of(TaskVersion version);
  // Stores the run as it is now, and tells its webhook if it has ended or waits. False if it has changed
  // since it was read.
  Task<bool> save(RunRecord& run, double spent_usd = 0);
  // Gives up the session's sandbox, unless it is in use.
  Task<> release(SessionRecord session);

  // A session that has had so many rows, and waits for the next of its batch.
  struct SpareSession {
    SessionRecord session;
    int rows = 0;
  };
  std::optional<SpareSession> take_spare(std::int64_t batch);
  void add_spare(std::int64_t batch, SpareSession spare);

  [[nodiscard]] const TaskContext& context() const { return context_; }

 private:
  struct Driven {
    std::int64_t run = 0;
    CallerId owner;
    std::int64_t batch = 0;
    std::stop_source cancel;
  };

  Task<> fire_schedules();
  Task<> tend_claims();
  Task<> serve_queues();
  Task<> end_batch(std::int64_t key);
  void begin(RunRecord run);
  Task<> drive(RunRecord run, std::list<Driven>::iterator driven);
  Task<> expire_spare(SessionKey session, int rows);
  Task<std::vector<NewDelivery>> deliveries_for(TaskVersion version, Json caller, std::string type,
                                                Json data);
  void announce(const std::string& id) const;

  TaskContext context_;
  std::stop_token stop_;
  std::list<Driven> driven_;
  std::multimap<std::int64_t, SpareSession> spares_;
  std::map<std::int64_t, std::shared_ptr<const TaskDefinition>> definitions_;
  WeakRegistry<std::string, Signal> changes_;
  Deadline next_tending_;
  bool is_woken_ = false;
  Signal woken_;
};

// Marks it as ended, with nothing left to go on with but what a retry needs.
void end_run(RunRecord& run, RunStatus status, const std::optional<Error>& error);

}  // namespace glovebox::gateway

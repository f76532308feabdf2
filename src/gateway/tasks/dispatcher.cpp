#include "glovebox/gateway/tasks/dispatcher.hpp"

#include <spdlog/spdlog.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "run_driver.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kTendingPeriod = std::chrono::seconds(1);
constexpr auto kSpareSessionLife = std::chrono::seconds(2);
constexpr std::size_t kMaxDefinitionsKept = 64;
constexpr int kSchedulesAtOnce = 20;
// A run that begins later than this counts as missed.
constexpr std::int64_t kScheduleGraceMs = std::int64_t{5} * 60 * 1000;

RunRecord scheduled_run(const TaskRecord& task, const Schedule& schedule) {
  const RunState state{
      .input = schedule.input, .caller = member(task.content, "caller"), .is_scheduled = true};
  RunRecord run{.run_id = new_id("run"),
                .owner = task.owner,
                .task = task.current,
                .created_ms = now_ms(),
                .state = to_stored(state)};
  if (schedule.skips_missed && now_ms() - task.next_fire_ms > kScheduleGraceMs)
    end_run(run, RunStatus::kSkipped,
            Error(ErrorCode::kGatewayStopped,
                  "No gateway was running at " + to_rfc3339(task.next_fire_ms) + "."));
  if (schedule.skips_overlapping && task.scheduled_run_goes_on)
    end_run(run, RunStatus::kSkipped, Error(ErrorCode::kConflict, "The schedule's last run had not ended."));
  return run;
}

}  // namespace

void end_run(RunRecord& run, RunStatus status, const std::optional<Error>& error) {
  run.status = status;
  run.ended_ms = now_ms();
  run.error = error ? describe_error(*error) : Json();
  if (!run.state.is_object()) return;
  RunState state = run_state_from(run.state);
  state.failures = 0;
  state.is_approved = false;
  run.state = to_stored(state);
}

void Dispatcher::wake() {
  is_woken_ = true;
  woken_.notify();
}

void Dispatcher::wake_for_cancel() {
  next_tending_ = Clock::now();
  wake();
}

Task<> Dispatcher::run(std::stop_token stop) {
  stop_ = stop;
  while (!stop.stop_requested()) {
    is_woken_ = false;
    const bool tends = Clock::now() >= next_tending_;
    if (tends) next_tending_ = after(kTendingPeriod);
    try {
      context_.members.require_lease();
      if (tends) co_await tend_claims();
      if (tends) co_await fire_schedules();
      co_await serve_queues();
    } catch (const Error& failure) {
      spdlog::debug("runs were not looked for: {}", failure.what());
    } catch (const std::exception& surprise) {
      spdlog::error("runs were not looked for: {}", surprise.what());
    }
    if (!is_woken_) co_await woken_.wait(next_tending_, stop);
  }
  while (!driven_.empty()) co_await woken_.wait();
}

Task<> Dispatcher::fire_schedules() {
  TaskStore& store = context_.storage.tasks();
  const std::vector<TaskRecord> due = co_await store.due(now_ms(), kSchedulesAtOnce);
  for (const TaskRecord& task : due) {
    std::int64_t next_fire_ms = 0;
    std::optional<RunRecord> run;
    try {
      const auto definition = co_await definition_of(task.current);
      const auto key = context_.keys.find(task.owner.key_id);
      if (const auto& schedule = definition->schedule();
          schedule && key && now_ms() < key->terms.expires_ms) {
        next_fire_ms = schedule->cron.next_after(std::max(now_ms(), task.next_fire_ms)).value_or(0);
        run = scheduled_run(task, *schedule);
      }
    } catch (const Error& failure) {
      if (failure.code() == ErrorCode::kStorageFailed) throw;
      spdlog::error("the schedule of the task {} has stopped: {}", task.current.name, failure.what());
    }
    co_await store.fire(task, next_fire_ms, std::move(run));
  }
  if (due.size() == kSchedulesAtOnce) next_tending_ = after(kStorageRetryPause);
}

// Takes up the runs that a lost gateway held, or that a failure of the database made this one drop.
Task<> Dispatcher::tend_claims() {
  RunStore& store = context_.storage.runs();
  const std::vector<ClaimedRun> claimed = co_await store.unheld_by_others(context_.members.own_id());
  for (const ClaimedRun& one : claimed) {
    const auto driven = std::ranges::find(driven_, one.key, &Driven::run);
    if (driven != driven_.end()) {
      if (one.is_cancelled) driven->cancel.request_stop();
      continue;
    }
    auto run = co_await store.take_over(one, context_.members.own_id());
    if (run) begin(std::move(*run));
  }
}

// Callers share this replica's sandboxes evenly, and a caller's queues share that caller's.
Task<> Dispatcher::serve_queues() {
  std::vector<RunQueue> queues = co_await context_.storage.runs().queues(now_ms());
  std::set<CallerId> callers;
  for (const Driven& one : driven_) callers.insert(one.owner);
  for (const RunQueue& queue : queues) {
    if (queue.need == RunQueue::Need::kRun) callers.insert(queue.owner);
    if (queue.need == RunQueue::Need::kEnd) co_await end_batch(queue.batch);
    if (queue.need != RunQueue::Need::kStop) continue;
    co_await context_.storage.batches().end_stopped_rows(queue.batch);
    is_woken_ = true;
  }
  std::erase_if(queues, [](const RunQueue& queue) { return queue.need != RunQueue::Need::kRun; });
  const std::ptrdiff_t most = context_.config.sandbox.max;
  while (!queues.empty() && !stop_.stop_requested()) {
    const auto load_of = [this](const RunQueue& queue) {
      const auto is_own = [&queue](const Driven& one) {
        return one.batch == queue.batch && one.owner == queue.owner;
      };
      return std::pair(std::ranges::count(driven_, queue.owner, &Driven::owner),
                       std::ranges::count_if(driven_, is_own));
    };
    const auto neediest = std::ranges::min_element(queues, {}, load_of);
    const auto [of_caller, of_queue] = load_of(*neediest);
    // With all in use, one that has none still gets in line at the pool, which shares them out.
    const bool is_owed = of_caller * std::ssize(callers) < most || (neediest->batch == 0 && of_queue == 0);
    const bool has_room =
        std::ssize(driven_) < most || (is_owed && std::ssize(driven_) < most + context_.config.sandbox.queue);
    std::optional<RunRecord> run;
    if (has_room)
      run = co_await context_.storage.runs().claim(*neediest, context_.members.own_id(), now_ms());
    if (run) begin(std::move(*run));
    if (!run) queues.erase(neediest);
  }
}

Task<> Dispatcher::end_batch(std::int64_t key) {
  BatchStore& store = context_.storage.batches();
  std::optional<BatchRecord> batch = co_await store.with_key(key);
  if (!batch) co_return;
  const RowCounts counts = co_await store.count_rows(key);
  batch->ended_ms = now_ms();
  const Json shown = describe_batch(*batch, counts);
  const std::string status = string_member(shown, "status");
  const std::vector<NewDelivery> deliveries =
      co_await deliveries_for(batch->task, member(batch->details, "caller"), "batch." + status, shown);
  co_await store.end(key, batch->ended_ms, deliveries);
  if (!deliveries.empty()) context_.on_deliveries();
  announce(batch->batch_id);
  log_event(spdlog::level::info, "batch ended",
            {{"batch_id", batch->batch_id}, {"task", batch->task.name}, {"status", status}});
}

void Dispatcher::begin(RunRecord run) {
  const auto driven = driven_.insert(driven_.end(), {run.key, run.owner, run.batch});
  if (run.is_cancelled) driven->cancel.request_stop();
  spawn(context_.executor, drive(std::move(run), driven));
}

Task<> Dispatcher::drive(RunRecord run, std::list<Driven>::iterator driven) {
  const OnExit over([this, driven] {
    driven_.erase(driven);
    wake();
  });
  const std::string run_id = run.run_id;
  try {
    RunDriver driver(*this, std::move(run), driven->cancel.get_token());
    co_await driver.drive();
  } catch (const Error& failure) {
    spdlog::debug("{} is left to be taken up again: {}", run_id, failure.what());
  }
}

Task<std::shared_ptr<const TaskDefinition>> Dispatcher::definition_of(TaskVersion version) {
  if (const auto kept = definitions_.find(version.key); kept != definitions_.end()) co_return kept->second;
  const Json content = co_await context_.storage.tasks().content_of(version);
  if (content.is_null())
    throw Error(ErrorCode::kConflict,
                "That version of the task was deleted, or storage_key does not open it. Put the task again, "
                "and start anew.");
  std::shared_ptr<const TaskDefinition> definition;
  const std::function<void()> read = [&] {
    definition = std::make_shared<TaskDefinition>(member(content, "task"));
  };
  co_await run_blocking(read);
  if (definitions_.size() >= kMaxDefinitionsKept) definitions_.clear();
  definitions_[version.key] = definition;
  co_return definition;
}

Task<std::vector<NewDelivery>> Dispatcher::deliveries_for(TaskVersion version, Json caller, std::string type,
                                                          Json data) {
  std::vector<NewDelivery> deliveries;
  const auto key = context_.keys.find(string_member(caller, "key_id"));
  if (!key) co_return deliveries;
  Caller sender = caller_from_stored(caller);
  sender.key = key;
  try {
    const auto definition = co_await definition_of(version);
    if (const auto& webhook = definition->webhook())
      deliveries.push_back(webhook->delivery(sender, type, std::move(data)));
  } catch (const Error& failure) {
    if (failure.code() == ErrorCode::kStorageFailed) throw;
  }
  co_return deliveries;
}

Task<bool> Dispatcher::save(RunRecord& run, double spent_usd) {
  std::vector<NewDelivery> deliveries;
  const Json caller = member(run.state, "caller");
  if (run.status == RunStatus::kWaiting)
    deliveries = co_await deliveries_for(run.task, caller, kApprovalWaiting, describe_approval(run));
  if (run.has_ended() && run.batch == 0)
    deliveries = co_await deliveries_for(run.task, caller, "run." + to_string(run.status), describe_run(run));
  const bool is_saved = co_await context_.storage.runs().save(run, spent_usd, deliveries);
  if (!is_saved) co_return false;
  ++run.revision;
  if (!deliveries.empty()) context_.on_deliveries();
  announce(run.run_id);
  if (run.status != RunStatus::kRunning) wake();
  if (run.has_ended())
    log_event(spdlog::level::info, "run ended",
              {{"run_id", run.run_id},
               {"task", run.task.name},
               {"batch_id", run.batch_id},
               {"status", to_string(run.status)}});
  co_return true;
}

void Dispatcher::announce(const std::string& id) const {
  if (const auto signal = changes_.find(id)) signal->notify();
}

Task<> Dispatcher::release(SessionRecord session) {
  try {
    if (!context_.sessions.is_stopping()) co_await context_.sessions.suspend(session);
  } catch (const Error& refusal) {
    spdlog::debug("{} keeps its sandbox for now: {}", session.session_id, refusal.what());
  }
}

std::optional<Dispatcher::SpareSession> Dispatcher::take_spare(std::int64_t batch) {
  auto spare = spares_.extract(batch);
  return spare ? std::optional(std::move(spare.mapped())) : std::nullopt;
}

void Dispatcher::add_spare(std::int64_t batch, SpareSession spare) {
  const SessionKey session = spare.session.key;
  const int rows = spare.rows;
  spares_.emplace(batch, std::move(spare));
  spawn(context_.executor, expire_spare(session, rows));
}

Task<> Dispatcher::expire_spare(SessionKey session, int rows) {
  const bool goes_on = co_await sleep_for(kSpareSessionLife, stop_);
  if (!goes_on) co_return;
  const auto unused = std::ranges::find_if(spares_, [&](const auto& entry) {
    return entry.second.session.key == session && entry.second.rows == rows;
  });
  if (unused == spares_.end()) co_return;
  const SessionRecord record = spares_.extract(unused).mapped().session;
  co_await release(record);
}

}  // namespace glovebox::gateway

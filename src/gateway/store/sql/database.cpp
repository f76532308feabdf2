#include "database.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include "glovebox/base/ids.hpp"
#include "glovebox/gateway/store/failure.hpp"

namespace glovebox::gateway {
namespace {

using JobKind = Database::JobKind;

constexpr std::size_t kMaxJobsKept = 10000;

// A queued job. It lives in the frame of the coroutine that waits for it, or owns itself if none does.
struct Pending {
  Database::Job job;
  JobKind kind = JobKind::kRead;
  bool is_essential = false;
  std::exception_ptr failure;
  bool met_outage = false;
  Signal finished;
  std::unique_ptr<Pending> self;

  [[nodiscard]] bool writes() const { return kind == JobKind::kWrite; }
  [[nodiscard]] bool is_for_reader() const { return kind != JobKind::kWrite && kind != JobKind::kOnWriter; }
};

// For a job that shares no commit.
void attempt(Connection& connection, Pending& pending) {
  try {
    if (pending.kind == JobKind::kRead) connection.begin(Connection::Transaction::kRead);
    if (pending.kind == JobKind::kUrgentWrite) connection.begin(Connection::Transaction::kWrite);
    pending.job(connection);
    if (pending.kind == JobKind::kUrgentWrite) connection.commit();
  } catch (...) {
    pending.failure = std::current_exception();
  }
  connection.roll_back();
}

// Runs the jobs in one transaction. One that throws gets its failure, and the rest begin again without it,
// which costs less than a savepoint for each. Throws what the database refuses.
void run_together(Connection& connection, std::vector<Pending*>& writes) {
  const auto throws = [&connection](Pending* pending) {
    try {
      pending->job(connection);
    } catch (const SqlFailure&) {
      throw;
    } catch (...) {
      pending->failure = std::current_exception();
    }
    return pending->failure != nullptr;
  };
  while (!writes.empty()) {
    connection.begin(writes.size() > 1 ? Connection::Transaction::kSharedWrite
                                       : Connection::Transaction::kWrite);
    const auto failed = std::ranges::find_if(writes, throws);
    if (failed == writes.end()) return connection.commit();
    connection.roll_back();
    writes.erase(failed);
  }
}

// Leaves each job's failure in its Pending. Returns the outage, if there was one, which fails all that are
// left.
std::optional<SqlFailure> commit_together(Connection& connection, std::vector<Pending*> writes) {
  std::optional<SqlFailure> failure;
  try {
    run_together(connection, writes);
    return std::nullopt;
  } catch (const SqlFailure& refusal) {
    connection.roll_back();
    failure = refusal;
  }
  // Nothing says whose statement was refused, so each job is tried alone.
  const bool is_unexplained = writes.size() > 1 && !failure->is_outage;
  if (is_unexplained) failure.reset();
  for (Pending* pending : writes) {
    if (!failure) {
      failure = commit_together(connection, {pending});
      continue;
    }
    // A plain copy would share its text across threads, by a count that ThreadSanitizer cannot see.
    const Error own(failure->code(), failure->message(), failure->retry_after_s());
    pending->failure = std::make_exception_ptr(SqlFailure(own, failure->is_outage));
    pending->met_outage = failure->is_outage;
  }
  return failure && failure->is_outage ? failure : std::nullopt;
}

// Serves reads beside the writer. One is enough for a slow read to hold up no commit, and the second keeps it
// from holding up other reads.
class Readers {
 public:
  Readers(const std::function<std::unique_ptr<Connection>()>& open,
          std::function<void(std::vector<Pending*>)> finish)
      : finish_(std::move(finish)) {
    for (auto& connection : connections_) connection = open();
    for (auto& connection : connections_)
      threads_.emplace_back([this, &connection](const std::stop_token& stop) { work(*connection, stop); });
  }

  void enqueue(Pending* pending) {
    {
      const std::lock_guard lock(mutex_);
      queue_.insert(pending->kind == JobKind::kUrgentWrite ? queue_.begin() : queue_.end(), pending);
    }
    arrived_.notify_one();
  }

 private:
  void work(Connection& connection, const std::stop_token& stop) {
    for (std::unique_lock lock(mutex_); arrived_.wait(lock, stop, [this] { return !queue_.empty(); });
         lock.lock()) {
      Pending* pending = queue_.front();
      queue_.pop_front();
      lock.unlock();
      attempt(connection, *pending);
      finish_({pending});
    }
  }

  std::function<void(std::vector<Pending*>)> finish_;
  std::array<std::unique_ptr<Connection>, 2> connections_;
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<Pending*> queue_;
  std::vector<std::jthread> threads_;
};

}  // namespace

struct Database::Worker {
  Worker(Executor loop, std::unique_ptr<Connection> writer,
         const std::function<std::unique_ptr<Connection>()>& open_reader)
      : executor(std::move(loop)),
        connection(std::move(writer)),
        readers(open_reader, [this](std::vector<Pending*> jobs) { finish(std::move(jobs)); }),
        thread([this](const std::stop_token& stop) { work(stop); }) {}

  void work(const std::stop_token& stop) {
    for (bool goes_on = true; goes_on;) {
      std::vector<Pending*> batch;
      {
        std::unique_lock lock(mutex);
        const auto has_work = [this] { return !queue.empty(); };
        if (kept.empty() && !log_awaits_emptying) {
          arrived.wait(lock, stop, has_work);
        } else {
          arrived.wait_for(lock, stop, kStorageRetryPause, has_work);
        }
        goes_on = has_work() || !stop.stop_requested();
        batch.swap(queue);
      }
      if (log_awaits_emptying && Clock::now() >= next_emptying) empty_log();
      write(batch);
      hand_on(batch);
    }
  }

  void hand_on(const std::vector<Pending*>& batch) {
    std::vector<Pending*> finished;
    for (Pending* pending : batch) {
      if (pending->kind == JobKind::kOnWriter) attempt(*connection, *pending);
      if (pending->is_for_reader()) {
        readers.enqueue(pending);
      } else if (!pending->self) {
        finished.push_back(pending);
      } else {
        keep_if_failed(std::move(pending->self));
      }
    }
    if (!finished.empty()) finish(std::move(finished));
  }

  void finish(std::vector<Pending*> jobs) {
    queued -= std::ssize(jobs);
    glovebox::post(executor, [jobs = std::move(jobs)] {
      for (const Pending* pending : jobs) pending->finished.notify();
    });
  }

  void keep_if_failed(std::unique_ptr<Pending> unawaited) {
    --unwritten;
    const bool may_work_later = unawaited->met_outage;
    if (may_work_later && (kept.size() < kMaxJobsKept || unawaited->is_essential))
      return kept.push_back(std::move(unawaited));
    --queued;
    if (may_work_later && dropped++ == dropped_before_failure)
      spdlog::error("10,000 writes wait for the database, so further audit entries and records are dropped");
  }

  void write(const std::vector<Pending*>& batch) {
    std::vector<Pending*> writes;
    for (const auto& pending : kept) {
      pending->failure = nullptr;
      pending->met_outage = false;
      writes.push_back(pending.get());
    }
    std::ranges::copy_if(batch, std::back_inserter(writes), &Pending::writes);
    if (writes.empty()) return;
    const std::optional<SqlFailure> outage = commit_together(*connection, std::move(writes));
    queued -=
        static_cast<std::int64_t>(std::erase_if(kept, [](const auto& one) { return !one->met_outage; }));
    const bool fails = outage.has_value();
    if (is_failing.exchange(fails) == fails) return;
    if (outage) spdlog::error("new work is refused, and turns wait: {}", outage->what());
    if (!fails) spdlog::info("the database takes writes again");
    if (const std::int64_t lost = dropped - std::exchange(dropped_before_failure, dropped); lost > 0)
      spdlog::error("{} audit entries and other records were dropped meanwhile", lost);
    // While writes fail, waiting for another program's lock would only hold up the answers.
    connection->set_waits_for_locks(!fails);
  }

  void empty_log() {
    connection->set_waits_for_locks(false);
    log_awaits_emptying = !connection->empty_log();
    connection->set_waits_for_locks(!is_failing);
    next_emptying = after(kStorageRetryPause);
  }

  // A read passes through the writer's queue only where it must see a write that nobody waits for.
  void enqueue(Pending* pending) {
    ++queued;
    if (pending->kind == JobKind::kUrgentWrite || (pending->is_for_reader() && unwritten == 0))
      return readers.enqueue(pending);
    if (pending->self) ++unwritten;
    {
      const std::lock_guard lock(mutex);
      queue.push_back(pending);
    }
    arrived.notify_one();
  }

  Executor executor;
  std::atomic<std::int64_t> queued = 0;
  std::atomic<std::int64_t> unwritten = 0;  // of write_later(), and not yet tried
  std::atomic<std::int64_t> dropped = 0;
  std::int64_t dropped_before_failure = 0;
  std::unique_ptr<Connection> connection;
  Readers readers;
  std::vector<std::unique_ptr<Pending>> kept;  // writes that nobody waits for, until they can be made
  bool log_awaits_emptying = false;
  Deadline next_emptying;
  std::atomic<bool> is_failing = false;
  std::mutex mutex;
  std::condition_variable_any arrived;
  std::vector<Pending*> queue;
  std::jthread thread;
};

Database::Database(Executor executor, std::unique_ptr<Connection> writer,
                   const std::function<std::unique_ptr<Connection>()>& open_reader)
    : worker_(std::make_unique<Worker>(std::move(executor), std::move(writer), open_reader)) {}

Database::~Database() = default;

Task<> Database::empty_log() {
  return run([this](Connection&) { worker_->empty_log(); }, JobKind::kOnWriter);
}

Task<> Database::checkpoint() {
  return run([](Connection& db) { db.checkpoint(); }, JobKind::kOnReader);
}

StorageLoad Database::load() const {
  return {worker_->queued, worker_->dropped};
}

Task<> Database::require_writable() {
  const Job probe = [](Connection& db) {
    db.run("INSERT INTO facts VALUES ('probe', ?) ON CONFLICT (name) DO UPDATE SET value = excluded.value",
           new_id("probe"));
  };
  if (worker_->is_failing) co_await write(probe);
}

void Database::write_later(Job job, bool is_essential) {
  auto* pending = new Pending{.job = std::move(job), .kind = JobKind::kWrite, .is_essential = is_essential};
  pending->self.reset(pending);
  worker_->enqueue(pending);
}

Task<> Database::run(Job job, JobKind kind) {
  Pending pending{.job = std::move(job), .kind = kind};
  worker_->enqueue(&pending);
  co_await pending.finished.wait();
  if (pending.failure) std::rethrow_exception(pending.failure);
}

}  // namespace glovebox::gateway

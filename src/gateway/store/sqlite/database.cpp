#include "database.hpp"

#include <spdlog/spdlog.h>
#include <sqlite3.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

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
  Signal finished;
  std::unique_ptr<Pending> self;

  [[nodiscard]] bool writes() const { return kind == JobKind::kWrite; }
  [[nodiscard]] bool is_for_reader() const { return kind == JobKind::kRead || kind == JobKind::kOnReader; }
};

std::optional<Error> passing_failure(const SQLite::Exception& problem) {
  constexpr double kRetryAfterSeconds = 5;
  std::string cause;
  switch (problem.getErrorCode()) {
    case SQLITE_FULL:
      cause = "The gateway's disk is full. Free some space, and try again.";
      break;
    case SQLITE_BUSY:
      cause = "Another program has locked the gateway's database. End it, and try again.";
      break;
    case SQLITE_IOERR:
      cause = "The gateway's disk cannot be written or read. Check its space and health, and try again.";
      break;
    default:
      return std::nullopt;
  }
  return Error(ErrorCode::kStorageFailed, cause, kRetryAfterSeconds);
}

// SQLite's words go to the log, and only its general cause to callers.
Error failure_for(const SQLite::Exception& problem) {
  if (auto passing = passing_failure(problem)) return *passing;
  spdlog::error("the database failed: {}", problem.what());
  return {ErrorCode::kStorageFailed,
          fmt::format("The gateway's database failed ({}). Try again; if it lasts, check its disk.",
                      problem.getErrorStr())};
}

// SQLite may roll back the whole transaction on a failure that may pass, so a write rethrows such a failure.
void attempt(Connection& connection, Pending& pending) {
  try {
    if (pending.kind == JobKind::kRead) connection.run("BEGIN");
    pending.job(connection);
  } catch (const SQLite::Exception& problem) {
    if (pending.writes() && passing_failure(problem)) throw;
    pending.failure = std::make_exception_ptr(failure_for(problem));
  } catch (...) {
    pending.failure = std::current_exception();
  }
  if (pending.kind == JobKind::kRead) connection.roll_back();
}

// Returns the failure of the transaction itself, if it had one. A job's own failure is left in its Pending.
std::optional<Error> commit_together(Connection& connection, const std::vector<Pending*>& writes) {
  try {
    connection.run("BEGIN IMMEDIATE");
    // A savepoint copies each page that is changed, and a lone job needs none.
    const bool is_shared = writes.size() > 1;
    for (Pending* pending : writes) {
      if (is_shared) connection.run("SAVEPOINT job");
      attempt(connection, *pending);
      if (is_shared && pending->failure) connection.run("ROLLBACK TO job");
      if (is_shared) connection.run("RELEASE job");
    }
    if (is_shared || !writes.front()->failure) {
      connection.run("COMMIT");
    } else {
      connection.roll_back();
    }
    return std::nullopt;
  } catch (const SQLite::Exception& problem) {
    connection.roll_back();
    return failure_for(problem);
  }
}

// Serves reads beside the writer. One is enough for a slow read to hold up no commit, and the second keeps it
// from holding up other reads.
class Readers {
 public:
  Readers(const std::filesystem::path& file, std::function<void(std::vector<Pending*>)> finish)
      : finish_(std::move(finish)) {
    for (auto& connection : connections_) connection = std::make_unique<Connection>(file);
    for (auto& connection : connections_)
      threads_.emplace_back([this, &connection](const std::stop_token& stop) { work(*connection, stop); });
  }

  void enqueue(Pending* pending) {
    {
      const std::lock_guard lock(mutex_);
      queue_.push_back(pending);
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
  Worker(Executor loop, const std::filesystem::path& file, bool syncs_each_commit)
      : executor(std::move(loop)),
        connection(file, syncs_each_commit),
        readers(file, [this](std::vector<Pending*> jobs) { finish(std::move(jobs)); }),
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
      if (pending->kind == JobKind::kOnWriter) attempt(connection, *pending);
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
    if (is_failing && (kept.size() < kMaxJobsKept || unawaited->is_essential))
      return kept.push_back(std::move(unawaited));
    --queued;
    if (is_failing && dropped++ == dropped_before_failure)
      spdlog::error("10,000 writes wait for the database, so further audit entries and records are dropped");
  }

  void write(const std::vector<Pending*>& batch) {
    std::vector<Pending*> writes;
    for (const auto& pending : kept) writes.emplace_back(pending.get())->failure = nullptr;
    std::ranges::copy_if(batch, std::back_inserter(writes), &Pending::writes);
    if (writes.empty()) return;
    const std::optional<Error> failure = commit_together(connection, writes);
    for (Pending* pending : writes) {
      if (failure && !pending->failure) pending->failure = std::make_exception_ptr(*failure);
    }
    const bool fails = failure && may_pass(*failure);
    if (!fails) queued -= std::ssize(std::exchange(kept, {}));
    if (is_failing.exchange(fails) == fails) return;
    if (failure && fails) spdlog::error("new work is refused, and turns wait: {}", failure->what());
    if (!fails) spdlog::info("the database takes writes again");
    if (const std::int64_t lost = dropped - std::exchange(dropped_before_failure, dropped); lost > 0)
      spdlog::error("{} audit entries and other records were dropped meanwhile", lost);
    // While writes fail, waiting for another program's lock would only hold up the answers.
    connection.set_waits_for_locks(!fails);
  }

  void empty_log() {
    connection.set_waits_for_locks(false);
    try {
      Rows rows = connection.query("PRAGMA wal_checkpoint(TRUNCATE)");
      log_awaits_emptying = rows.next() && rows.integer(0) != 0;
    } catch (const SQLite::Exception& problem) {
      log_awaits_emptying = may_pass(failure_for(problem));
    }
    connection.set_waits_for_locks(!is_failing);
    next_emptying = after(kStorageRetryPause);
  }

  // A read passes through the writer's queue only where it must see a write that nobody waits for.
  void enqueue(Pending* pending) {
    ++queued;
    if (pending->is_for_reader() && unwritten == 0) return readers.enqueue(pending);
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
  Connection connection;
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

Database::Database(Executor executor, const std::filesystem::path& file, bool syncs_each_commit) {
  try {
    worker_ = std::make_unique<Worker>(std::move(executor), file, syncs_each_commit);
  } catch (const SQLite::Exception& problem) {
    const auto passing = passing_failure(problem);
    throw Error(ErrorCode::kStorageFailed,
                fmt::format("Cannot open {}: {}", file.string(),
                            passing ? passing->message() : problem.what() + std::string(".")));
  }
}

Database::~Database() = default;

Task<> Database::empty_log() {
  return run([this](Connection&) { worker_->empty_log(); }, JobKind::kOnWriter);
}

Task<> Database::checkpoint() {
  return run([](Connection& db) { db.run("PRAGMA wal_checkpoint(PASSIVE)"); }, JobKind::kOnReader);
}

StorageLoad Database::load() const {
  return {worker_->queued, worker_->dropped};
}

Task<> Database::require_writable() {
  const Job probe = [](Connection& db) { db.run("REPLACE INTO facts VALUES ('probe', hex(randomblob(8)))"); };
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

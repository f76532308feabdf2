#include "glovebox/gateway/store/database.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "connection.hpp"
#include "glovebox/common/error.hpp"

namespace glovebox::gateway {
namespace {

// Lives in the frame of the coroutine that waits for it. If none does, it owns itself.
struct Pending {
  Database::Job job;
  bool writes = false;
  std::exception_ptr failure;
  Signal finished;
  std::unique_ptr<Pending> self;
};

// Call while handling an exception. SQLite's words go to the log, and only its general cause to callers.
std::exception_ptr current_failure() {
  try {
    throw;
  } catch (const SQLite::Exception& problem) {
    spdlog::error("the database failed: {}", problem.what());
    return std::make_exception_ptr(
        Error("storage_failed",
              fmt::format("The gateway's database failed ({}). Try again; if it lasts, check its disk.",
                          problem.getErrorStr())));
  } catch (...) {
    return std::current_exception();
  }
}

void attempt(Connection& connection, Pending& pending) {
  try {
    pending.job(connection);
  } catch (...) {
    pending.failure = current_failure();
  }
}

void commit_together(Connection& connection, const std::vector<Pending*>& writes) {
  try {
    connection.run("BEGIN IMMEDIATE");
    for (Pending* pending : writes) {
      connection.run("SAVEPOINT job");
      attempt(connection, *pending);
      if (pending->failure) connection.run("ROLLBACK TO job");
      connection.run("RELEASE job");
    }
    connection.run("COMMIT");
  } catch (...) {
    const std::exception_ptr failure = current_failure();
    connection.roll_back();
    for (Pending* pending : writes) {
      if (!pending->failure) pending->failure = failure;
    }
  }
}

}  // namespace

struct Database::Worker {
  Worker(Executor loop, const std::filesystem::path& file)
      : executor(std::move(loop)),
        connection(file),
        thread([this](const std::stop_token& stop) { work(stop); }) {}

  void work(const std::stop_token& stop) {
    for (;;) {
      std::vector<Pending*> batch;
      {
        std::unique_lock lock(mutex);
        if (!arrived.wait(lock, stop, [this] { return !queue.empty(); })) return;
        batch.swap(queue);
      }
      std::vector<Pending*> writes;
      std::ranges::copy_if(batch, std::back_inserter(writes), &Pending::writes);
      if (!writes.empty()) commit_together(connection, writes);
      for (Pending* pending : batch) {
        if (!pending->writes) attempt(connection, *pending);
        if (const auto unawaited = std::move(pending->self); !unawaited)
          glovebox::post(executor, [pending] { pending->finished.notify(); });
      }
    }
  }

  void enqueue(Pending* pending) {
    {
      const std::lock_guard lock(mutex);
      queue.push_back(pending);
    }
    arrived.notify_one();
  }

  Executor executor;
  Connection connection;
  std::mutex mutex;
  std::condition_variable_any arrived;
  std::vector<Pending*> queue;
  std::jthread thread;
};

Database::Database(Executor executor, const std::filesystem::path& file) {
  try {
    worker_ = std::make_unique<Worker>(std::move(executor), file);
  } catch (const SQLite::Exception& problem) {
    throw Error("storage_failed", fmt::format("Cannot open {}: {}.", file.string(), problem.what()));
  }
}

Database::~Database() = default;

Task<> Database::read(Job job) {
  return run(std::move(job), false);
}

Task<> Database::write(Job job) {
  return run(std::move(job), true);
}

Task<> Database::empty_log() {
  return read([](Connection& db) { db.run("PRAGMA wal_checkpoint(TRUNCATE)"); });
}

void Database::write_later(Job job) {
  auto* pending = new Pending{.job = std::move(job), .writes = true};
  pending->self.reset(pending);
  worker_->enqueue(pending);
}

Task<> Database::run(Job job, bool writes) {
  Pending pending{.job = std::move(job), .writes = writes};
  worker_->enqueue(&pending);
  co_await pending.finished.wait();
  if (pending.failure) std::rethrow_exception(pending.failure);
}

}  // namespace glovebox::gateway

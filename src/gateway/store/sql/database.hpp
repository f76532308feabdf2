#pragma once

#include <functional>
#include <memory>
#include <type_traits>

#include "connection.hpp"
#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// A database with one connection that writes and two that read, each on a thread of its own. Writes that wait
// together share one commit, and no job ever sees data that is not committed. A failure is an Error with the
// code storage_failed.
class Database {
 public:
  using Job = std::function<void(Connection&)>;
  // kOnReader and kOnWriter run outside any transaction.
  enum class JobKind : std::uint8_t { kRead, kWrite, kUrgentWrite, kOnReader, kOnWriter };

  Database(Executor executor, std::unique_ptr<Connection> writer,
           const std::function<std::unique_ptr<Connection>()>& open_reader);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs the job on the data as of one moment, and gives what it returns.
  template <typename Function>
  auto read(Function job) {
    return submit(std::move(job), JobKind::kRead);
  }
  // Ends after the commit. If the job throws, none of its changes are kept. A job may be run again after a
  // rollback, so it must not use up what it captures.
  template <typename Function>
  auto write(Function job) {
    return submit(std::move(job), JobKind::kWrite);
  }
  // A write that waits for no other. It takes a reader's connection, which only PostgreSQL allows.
  template <typename Function>
  auto write_urgently(Function job) {
    return submit(std::move(job), JobKind::kUrgentWrite);
  }
  // For a job that owns all it uses. It runs before any that is given later, and is retried through a failure
  // that may pass. Any other failure is only logged. Unless it `is_essential`, it is dropped if too many
  // wait.
  void write_later(Job job, bool is_essential = false);
  // Moves the write-ahead log into the file, which a commit would otherwise do while all others wait.
  Task<> checkpoint();
  // Call after erasing: the write-ahead log would otherwise keep the erased bytes. While another program
  // reads the database, it is put off.
  Task<> empty_log();
  // Throws the cause for as long as writes fail.
  Task<> require_writable();
  [[nodiscard]] StorageLoad load() const;

  // This gateway among the replicas, or empty. Read it on the loop's thread, and not in a job.
  std::string replica_id;

 private:
  struct Worker;

  template <typename Function, typename Result = std::invoke_result_t<Function, Connection&>>
  Task<Result> submit(Function job, JobKind kind) {
    if constexpr (std::is_void_v<Result>) {
      return run(std::move(job), kind);
    } else {
      return run_for<Result>(std::move(job), kind);
    }
  }

  template <typename Result>
  Task<Result> run_for(std::function<Result(Connection&)> job, JobKind kind) {
    Result result{};
    const Job keep_result = [&](Connection& db) { result = job(db); };
    co_await run(keep_result, kind);
    co_return result;
  }

  Task<> run(Job job, JobKind kind);

  std::unique_ptr<Worker> worker_;
};

}  // namespace glovebox::gateway

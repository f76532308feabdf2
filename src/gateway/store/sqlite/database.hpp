#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <type_traits>

#include "connection.hpp"
#include "glovebox/base/async.hpp"

namespace glovebox::gateway {

// One SQLite connection on a thread of its own. Writes that wait together share one commit, and no job
// ever sees data that is not committed. A failure is an Error with the code storage_failed.
class Database {
 public:
  using Job = std::function<void(Connection&)>;

  // Opens or makes the file, and applies the migrations that it lacks.
  Database(Executor executor, const std::filesystem::path& file, bool syncs_each_commit);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs the job outside any transaction, and gives what it returns.
  template <typename Function>
  auto read(Function job) {
    return submit(std::move(job), false);
  }
  // Ends after the commit. If the job throws, none of its changes are kept.
  template <typename Function>
  auto write(Function job) {
    return submit(std::move(job), true);
  }
  // For a job that owns all it uses. It runs before any that is given later, and is retried through a failure
  // that may pass. Any other failure is only logged.
  void write_later(Job job);
  // Call after erasing: the write-ahead log would otherwise keep the erased bytes. While another program
  // reads the database, it is put off.
  Task<> empty_log();
  // Throws the cause for as long as writes fail.
  Task<> require_writable();

 private:
  struct Worker;

  template <typename Function, typename Result = std::invoke_result_t<Function, Connection&>>
  Task<Result> submit(Function job, bool writes) {
    if constexpr (std::is_void_v<Result>) {
      return run(std::move(job), writes);
    } else {
      return run_for<Result>(std::move(job), writes);
    }
  }

  template <typename Result>
  Task<Result> run_for(std::function<Result(Connection&)> job, bool writes) {
    Result result{};
    const Job keep_result = [&](Connection& db) { result = job(db); };
    co_await run(keep_result, writes);
    co_return result;
  }

  Task<> run(Job job, bool writes);

  std::unique_ptr<Worker> worker_;
};

}  // namespace glovebox::gateway

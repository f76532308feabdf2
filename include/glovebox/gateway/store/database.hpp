#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>

#include "glovebox/base/async.hpp"
#include "glovebox/base/error.hpp"

namespace glovebox::gateway {

class Connection;

inline constexpr std::string_view kDatabaseName = "glovebox.db";

// Whether the cause is a full disk, a failing one or another program's lock, so that the same job may yet
// work.
inline bool may_pass(const Error& failure) {
  return failure.code() == ErrorCode::kStorageFailed && failure.retry_after_s() > 0;
}

// One SQLite connection on a thread of its own. Writes that wait together share one commit, and no job
// ever sees data that is not committed. A failure is an Error with the code "storage_failed".
class Database {
 public:
  using Job = std::function<void(Connection&)>;

  static constexpr auto kRetryPause = std::chrono::milliseconds(250);

  // Opens or makes the file, and applies the migrations that it lacks.
  Database(Executor executor, const std::filesystem::path& file, bool syncs_each_commit = false);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs outside any transaction.
  Task<> read(Job job);
  // Ends after the commit. If the job throws, none of its changes are kept.
  Task<> write(Job job);
  // For a job that owns all it uses. It runs before any that is given later, and is kept through a failure
  // that may pass. Any other is only logged.
  void write_later(Job job);
  // Call after erasing: the write-ahead log would otherwise keep the erased bytes. While another program
  // reads the database, it is put off.
  Task<> empty_log();
  // Throws the cause for as long as writes fail.
  Task<> require_writable();

 private:
  struct Worker;
  Task<> run(Job job, bool writes);

  std::unique_ptr<Worker> worker_;
};

}  // namespace glovebox::gateway

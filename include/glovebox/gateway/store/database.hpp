#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "glovebox/common/async.hpp"

namespace glovebox::gateway {

class Connection;

// One SQLite connection on a thread of its own. Writes that wait together share one commit, and no job
// ever sees data that is not committed. A failure is an Error with the code "storage_failed".
class Database {
 public:
  using Job = std::function<void(Connection&)>;

  // Opens or makes the file, and applies the migrations that it lacks.
  Database(Executor executor, const std::filesystem::path& file);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  // Runs outside any transaction.
  Task<> read(Job job);
  // Ends after the commit. If the job throws, none of its changes are kept.
  Task<> write(Job job);
  // For a job that owns all it uses. It runs before any that is given later, and a failure is only logged.
  void write_later(Job job);
  // Call after erasing: the write-ahead log would otherwise keep the erased bytes.
  Task<> empty_log();

 private:
  struct Worker;
  Task<> run(Job job, bool writes);

  std::unique_ptr<Worker> worker_;
};

}  // namespace glovebox::gateway

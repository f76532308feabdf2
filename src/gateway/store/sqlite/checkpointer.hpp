#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <condition_variable>
#include <mutex>
#include <thread>

namespace glovebox::gateway {

// Moves the write-ahead log into the file on a thread of its own. SQLite would do that within a commit, and
// every session would wait for the disk.
class Checkpointer {
 public:
  // The writer must outlive it.
  explicit Checkpointer(SQLite::Database& writer);
  Checkpointer(const Checkpointer&) = delete;
  Checkpointer& operator=(const Checkpointer&) = delete;
  ~Checkpointer();

  // No checkpoint of its own runs while the result is held.
  [[nodiscard]] std::unique_lock<std::mutex> pause() { return std::unique_lock(running_); }

 private:
  void note_commit(int pages_in_log);
  void work(const std::stop_token& stop);

  SQLite::Database& writer_;
  SQLite::Database own_;
  int pages_when_asked_ = 0;
  std::mutex running_;
  std::mutex mutex_;
  std::condition_variable_any asked_;
  bool is_asked_ = false;
  std::jthread thread_;
};

}  // namespace glovebox::gateway

#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <string>
#include <thread>

#include "glovebox/base/time.hpp"

namespace glovebox::gateway {

// Writes lines in order, for any thread, and never makes it wait for a reader. When too many bytes wait, the
// oldest lines are dropped, and a notice takes their place. A file has no reader to wait for, so it gets each
// line at once, and a crash loses none.
//
// spdlog's own queue bounds lines and not bytes, and waits for ever at exit. O_NONBLOCK would change the
// descriptor for every process that shares it.
class LineWriter {
 public:
  using Notice = std::function<std::string(std::size_t dropped)>;

  LineWriter(int descriptor, std::size_t max_waiting_bytes, Notice notice);
  // Waits for a write that has begun.
  ~LineWriter();

  void write(std::string line);
  void wait_until_written(Deadline deadline);
  [[nodiscard]] std::size_t dropped() const { return dropped_; }

 private:
  void write_waiting_lines();
  void deliver(std::string_view line, std::size_t dropped_before);

  int descriptor_;
  std::size_t max_waiting_bytes_;
  Notice notice_;
  std::atomic<std::size_t> dropped_ = 0;
  std::size_t untold_ = 0;  // only deliver() uses it

  std::mutex mutex_;  // for the rest
  std::condition_variable changed_;
  std::deque<std::string> waiting_;
  std::size_t waiting_bytes_ = 0;
  std::size_t pushed_out_ = 0;  // just before the first line that waits
  bool is_writing_ = false;
  bool is_closed_ = false;
  std::thread thread_;  // none for a file
};

}  // namespace glovebox::gateway

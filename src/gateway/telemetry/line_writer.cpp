#include "line_writer.hpp"

#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <utility>

namespace glovebox::gateway {
namespace {

bool write_whole(int descriptor, std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t written = ::write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(written));
    } else if (errno == EAGAIN) {  // whoever shares the descriptor has made it non-blocking
      pollfd wanted{.fd = descriptor, .events = POLLOUT, .revents = 0};
      ::poll(&wanted, 1, -1);
    } else if (errno != EINTR) {
      return false;
    }
  }
  return true;
}

}  // namespace

LineWriter::LineWriter(int descriptor, std::size_t max_waiting_bytes, Notice notice)
    : descriptor_(descriptor), max_waiting_bytes_(max_waiting_bytes), notice_(std::move(notice)) {
  struct stat status{};
  if (::fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode))
    thread_ = std::thread(&LineWriter::write_waiting_lines, this);
}

LineWriter::~LineWriter() {
  {
    const std::lock_guard lock(mutex_);
    is_closed_ = true;
  }
  changed_.notify_all();
  if (thread_.joinable()) thread_.join();
}

void LineWriter::write(std::string line) {
  const std::lock_guard lock(mutex_);
  if (!thread_.joinable()) return deliver(line, 0);
  waiting_bytes_ += line.size();
  waiting_.push_back(std::move(line));
  while (waiting_bytes_ > max_waiting_bytes_ && waiting_.size() > 1) {
    waiting_bytes_ -= waiting_.front().size();
    waiting_.pop_front();
    ++pushed_out_;
    ++dropped_;
  }
  changed_.notify_all();
}

void LineWriter::wait_until_written(Deadline deadline) {
  std::unique_lock lock(mutex_);
  changed_.wait_until(lock, deadline, [this] { return waiting_.empty() && !is_writing_; });
}

void LineWriter::write_waiting_lines() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [this] { return is_closed_ || !waiting_.empty(); });
    if (is_closed_) return;
    const std::string line = std::move(waiting_.front());
    waiting_.pop_front();
    waiting_bytes_ -= line.size();
    const std::size_t dropped_before = std::exchange(pushed_out_, 0);
    is_writing_ = true;
    lock.unlock();
    deliver(line, dropped_before);
    lock.lock();
    is_writing_ = false;
    changed_.notify_all();
  }
}

void LineWriter::deliver(std::string_view line, std::size_t dropped_before) {
  untold_ += dropped_before;
  if (untold_ > 0 && write_whole(descriptor_, notice_(untold_))) untold_ = 0;
  if (write_whole(descriptor_, line)) return;
  ++untold_;
  ++dropped_;
}

}  // namespace glovebox::gateway

#include "checkpointer.hpp"

#include <sqlite3.h>

namespace glovebox::gateway {
namespace {

constexpr int kPagesBetweenCheckpoints = 1500;
// The log starts over only when all of it has been moved, which commits that never pause do not allow. So
// past this length the writer moves the rest itself.
constexpr int kMostPagesInLog = 3200;

}  // namespace

Checkpointer::Checkpointer(SQLite::Database& writer)
    : writer_(writer), own_(writer.getFilename(), SQLite::OPEN_READWRITE) {
  own_.exec("SELECT 1 FROM facts");  // it learns of the log with its first read
  const auto on_commit = [](void* self, sqlite3*, const char*, int pages) {
    static_cast<Checkpointer*>(self)->note_commit(pages);
    return SQLITE_OK;
  };
  sqlite3_wal_hook(writer_.getHandle(), on_commit, this);
  thread_ = std::jthread([this](const std::stop_token& stop) { work(stop); });
}

Checkpointer::~Checkpointer() {
  sqlite3_wal_hook(writer_.getHandle(), nullptr, nullptr);
}

void Checkpointer::note_commit(int pages_in_log) {
  if (pages_in_log < pages_when_asked_) pages_when_asked_ = 0;
  if (pages_in_log - pages_when_asked_ >= kPagesBetweenCheckpoints) {
    pages_when_asked_ = pages_in_log;
    const std::lock_guard lock(mutex_);
    is_asked_ = true;
    asked_.notify_one();
  } else if (pages_in_log >= kMostPagesInLog) {
    sqlite3_wal_checkpoint(writer_.getHandle(), nullptr);  // it gives up at once if the thread is at it
  }
}

// A checkpoint that fails is made up for by the next.
void Checkpointer::work(const std::stop_token& stop) {
  for (std::unique_lock lock(mutex_); asked_.wait(lock, stop, [this] { return is_asked_; }); lock.lock()) {
    is_asked_ = false;
    lock.unlock();
    const auto alone = pause();
    sqlite3_wal_checkpoint(own_.getHandle(), nullptr);
  }
}

}  // namespace glovebox::gateway

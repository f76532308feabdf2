#pragma once

#include <array>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// The names are stored and released. A run that is kQueued may have begun, and one that is kWaiting waits for
// an approval.
enum class RunStatus : std::uint8_t {
  kQueued,
  kRunning,
  kWaiting,
  kCompleted,
  kFailed,
  kCancelled,
  kNeedsPerson,
  kSkipped
};
inline constexpr std::array<std::string_view, 8> kRunStatusNames = {
    "queued", "running", "waiting", "completed", "failed", "cancelled", "needs_person", "skipped"};

inline std::string to_string(RunStatus status) {
  return std::string(kRunStatusNames.at(static_cast<std::size_t>(status)));
}

// The version of a task that a run or a batch began with.
struct TaskVersion {
  std::int64_t key = 0;
  std::string name;
  std::int64_t version = 0;
};

struct RunRecord {
  std::int64_t key = 0;
  std::string run_id;
  CallerId owner;
  TaskVersion task;
  std::int64_t batch = 0;  // 0 if it is no row of one
  std::string batch_id;
  std::int64_t row = 0;  // from 1
  RunStatus status = RunStatus::kQueued;
  std::int64_t due_ms = 0;
  std::int64_t revision = 0;  // rises with every change but a request to cancel
  bool is_cancelled = false;
  double allowance_usd = -1;  // its share of its batch's budget while it runs, or below 0 if that has none
  SessionKey session = 0;
  std::string approval_id;  // its latest
  Json error;
  std::int64_t created_ms = 0;
  std::int64_t ended_ms = 0;
  Json state;  // sealed by the store; null if the storage key does not open it

  [[nodiscard]] bool has_ended() const { return status >= RunStatus::kCompleted; }
};

// A batch that has not ended, or a caller's single runs, with what is to be done for it.
struct RunQueue {
  enum class Need : std::uint8_t { kRun, kStop, kEnd };

  CallerId owner;
  std::int64_t batch = 0;
  Need need = Need::kRun;
};

// A run that some gateway has claimed.
struct ClaimedRun {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  bool is_cancelled = false;
};

// Runs, alone or as rows of a batch. Whoever changes a run names the revision that it read, so a gateway that
// has lost a run to another can store nothing more of it.
class RunStore {
 public:
  static constexpr int kMostUnfinishedRuns = 1000;  // for a caller, apart from rows

  virtual ~RunStore() = default;

  // Gives the earlier run that has the Idempotency-Key, if one does. Throws conflict if that was for another
  // request, and rate_limited past the limit.
  virtual Task<RunRecord> add(RunRecord run, std::optional<Idempotency> idempotency) = 0;
  virtual Task<std::optional<RunRecord>> find(CallerId caller, std::string run_id) = 0;
  virtual Task<std::optional<RunRecord>> find_by_approval(CallerId caller, std::string approval_id) = 0;
  // Without the rows of batches. An empty name is any task's.
  virtual Task<std::vector<RunRecord>> list(CallerId caller, std::string task_name, std::int64_t before,
                                            int limit) = 0;
  // In order of approval_id.
  virtual Task<std::vector<RunRecord>> waiting(CallerId caller, std::string after_approval_id, int limit) = 0;
  // False, with nothing stored, if the run has changed since. `spent_usd` is added to its batch's.
  virtual Task<bool> save(RunRecord run, double spent_usd, std::vector<NewDelivery> deliveries) = 0;
  virtual Task<> ask_to_cancel(std::int64_t run) = 0;
  virtual Task<> erase(std::int64_t run) = 0;

  virtual Task<std::vector<RunQueue>> queues(std::int64_t now_ms) = 0;
  // The queue's next run, unless its batch has as many running as it may.
  virtual Task<std::optional<RunRecord>> claim(RunQueue queue, std::string holder, std::int64_t now_ms) = 0;
  // The running ones that no other live replica holds.
  virtual Task<std::vector<ClaimedRun>> unheld_by_others(std::string holder) = 0;
  virtual Task<std::optional<RunRecord>> take_over(ClaimedRun run, std::string holder) = 0;

  // Single runs only.
  virtual Task<> erase_ended_before(std::int64_t unix_ms) = 0;
};

}  // namespace glovebox::gateway

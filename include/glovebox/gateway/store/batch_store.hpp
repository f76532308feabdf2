#pragma once

#include "glovebox/gateway/store/run_store.hpp"

namespace glovebox::gateway {

struct BatchRecord {
  std::int64_t key = 0;
  std::string batch_id;
  CallerId owner;
  TaskVersion task;
  std::int64_t concurrency = 1;
  bool begins_alone = false;  // one row at a time, until one has got through or three have failed
  double max_cost_usd = -1;   // below 0 for no limit
  double spent_usd = 0;
  std::int64_t bytes = 0;
  std::optional<RunStatus> stop_status;  // what its rows that are not running become
  Json error;                            // why
  std::int64_t created_ms = 0;
  std::int64_t ended_ms = 0;
  Json details;
};

using RowCounts = std::map<RunStatus, std::int64_t>;

// Batches, whose rows are runs. Work on many rows goes in slices, so that other commits go on meanwhile.
class BatchStore {
 public:
  static constexpr int kMostUnfinished = 100;  // for a caller
  static constexpr int kRowsInSlice = 250;

  virtual ~BatchStore() = default;

  // A batch is hidden, and runs nothing, until it is opened. That gives the earlier batch as RunStore::add()
  // does.
  virtual Task<BatchRecord> begin(BatchRecord batch) = 0;
  virtual Task<> add_rows(BatchRecord batch, std::int64_t first_row, std::vector<Json> states) = 0;
  virtual Task<BatchRecord> open(BatchRecord batch, std::optional<Idempotency> idempotency) = 0;
  virtual Task<std::optional<BatchRecord>> find(CallerId caller, std::string batch_id) = 0;
  virtual Task<std::optional<BatchRecord>> with_key(std::int64_t batch) = 0;
  virtual Task<std::vector<BatchRecord>> list(CallerId caller, std::string task_name, std::int64_t before,
                                              int limit) = 0;
  virtual Task<RowCounts> count_rows(std::int64_t batch) = 0;
  // In order. A page may end early where rows are large, and only an empty one is the last.
  virtual Task<std::vector<RunRecord>> rows(std::int64_t batch, std::optional<RunStatus> status,
                                            std::int64_t after_row, int limit) = 0;
  // From now on it runs one row at a time.
  virtual Task<> narrow(std::int64_t batch) = 0;
  // Starts no more rows. With kCancelled, the running ones are asked to cancel.
  virtual Task<> stop(std::int64_t batch, RunStatus status, Json error) = 0;
  // For RunQueue::Need::kStop: ends a slice of its rows.
  virtual Task<> end_stopped_rows(std::int64_t batch) = 0;
  // For RunQueue::Need::kEnd. It does nothing if a row has been queued since.
  virtual Task<> end(std::int64_t batch, std::int64_t now_ms, std::vector<NewDelivery> deliveries) = 0;
  // Queues the rows that have the status again, under the batch's new limits. Gives their number.
  virtual Task<std::int64_t> retry_rows(BatchRecord batch, RunStatus status) = 0;
  // Only one that has ended, or was never opened.
  virtual Task<> erase(std::int64_t batch) = 0;

  // Also erases what a crash left of an upload or an erasure.
  virtual Task<> erase_ended_before(std::int64_t unix_ms) = 0;
};

}  // namespace glovebox::gateway

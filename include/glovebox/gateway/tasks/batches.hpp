#pragma once

#include "glovebox/gateway/tasks/tasks.hpp"

namespace glovebox::gateway {

// What a caller may set for a batch.
struct BatchLimits {
  static constexpr int kMostConcurrency = 1000;
  static constexpr int kUsualConcurrency = 4;

  std::optional<int> concurrency;
  std::optional<double> max_cost_usd;

  // Takes those that the fields have. Throws invalid_request.
  void read(const Fields& fields);
};

// The body of a request for a batch.
struct BatchUpload {
  std::function<Task<std::string>()> read;  // the next bytes, and none at the end
  bool is_csv = false;                      // if not, its first character decides
  std::string encoding;                     // if its sender has named one
  BatchLimits limits;
  std::function<std::optional<Idempotency>(const std::string& sha256)> idempotency_for;
};

// Batches, as the routes see them. Failures are Errors with the API's codes.
class Batches {
 public:
  // Uploads wait in nameless files in the folder.
  Batches(Dispatcher& dispatcher, Tasks& tasks, StorageQuota& quota, const DiskReserve& disk,
          std::filesystem::path folder)
      : dispatcher_(dispatcher), tasks_(tasks), quota_(quota), disk_(disk), folder_(std::move(folder)) {}

  // No row runs unless all are valid, and stored.
  Task<BatchRecord> create(Caller caller, std::string task_name, BatchUpload upload);
  Task<BatchRecord> find(CallerId caller, std::string batch_id);
  Task<Json> describe(BatchRecord batch);
  // Until its end, the deadline, or a stop.
  Task<BatchRecord> wait(BatchRecord batch, Deadline deadline, std::stop_token stop);
  Task<> cancel(BatchRecord batch);
  // Gives the number of rows that are queued again.
  Task<std::int64_t> retry(BatchRecord batch, std::vector<RunStatus> statuses, BatchLimits limits);

  [[nodiscard]] BatchStore& store() const { return dispatcher_.context().storage.batches(); }

 private:
  Task<> store_rows(BatchRecord batch, const Descriptor& inputs);

  Dispatcher& dispatcher_;
  Tasks& tasks_;
  StorageQuota& quota_;
  const DiskReserve& disk_;
  std::filesystem::path folder_;
};

// A batch's results as a table.
std::string results_header(const BatchRecord& batch);
std::string results_line(const BatchRecord& batch, const RunRecord& row);

}  // namespace glovebox::gateway

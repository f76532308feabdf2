#include "glovebox/gateway/tasks/batches.hpp"

#include <unistd.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/tasks/rows.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kSpoolBlockBytes = std::size_t{64} * 1024;
constexpr std::int64_t kStoredBytesForRow = 600;  // beside its input, with its indexes
constexpr std::array<std::string_view, 6> kOwnColumns = {"row",   "status", "text",
                                                         "error", "run_id", "session_id"};

// An upload on the disk, in UTF-8.
struct SpooledText {
  Descriptor file;
  char first = 0;  // that is not white space
  std::string sha256;
};

Task<SpooledText> spool_upload(const BatchUpload& upload, const std::filesystem::path& folder,
                               const DiskReserve& disk) {
  SpooledText spooled{scratch_file(folder)};
  SavedTextDecoder decoder(upload.encoding);
  Sha256 hash;
  for (bool is_last = false; !is_last;) {
    const std::string bytes = co_await upload.read();
    is_last = bytes.empty();
    disk.require_room_for_file(std::ssize(bytes));
    const std::function<void()> append = [&] {
      hash.add(bytes);
      const std::optional<std::string> text = decoder.feed(bytes);
      if (!text)
        throw invalid_request(
            "The body is not text in the encoding that it shows or names. Send it as UTF-8.");
      if (spooled.first == 0 && !trim(*text).empty()) spooled.first = trim(*text).front();
      write_all(spooled.file, *text);
    };
    co_await run_blocking(append);
  }
  spooled.sha256 = to_hex(hash.finish());
  ::lseek(spooled.file.get(), 0, SEEK_SET);
  co_return spooled;
}

}  // namespace

void BatchLimits::read(const Fields& fields) {
  if (const auto given = fields.integer("concurrency", 1, kMostConcurrency)) concurrency = given;
  if (const auto given = fields.number("max_cost_usd", 0, 1e9)) max_cost_usd = given;
}

Task<BatchRecord> Batches::create(Caller caller, std::string task_name, BatchUpload upload) {
  const auto task = co_await tasks_.runnable(caller, std::move(task_name));
  const TaskDefinition& definition = *task.second;
  const SpooledText text = co_await spool_upload(upload, folder_, disk_);
  const Descriptor inputs = scratch_file(folder_);
  BatchRecord batch{.batch_id = new_id("bat"),
                    .owner = caller.id(),
                    .task = task.first,
                    .begins_alone = definition.rows_replay()};
  batch.details = {{"caller", to_stored(caller)},
                   {"inputs", Json::array()},
                   {"outputs", definition.output_names()},
                   {"ignored_columns", Json::array()}};
  for (const Parameters::Parameter& parameter : definition.parameters().all())
    batch.details["inputs"].push_back(parameter.name);
  const std::function<void()> check_rows = [&] {
    const TextSource source = [&text] { return read_some(text.file, kSpoolBlockBytes); };
    const InputSink sink = [&](const Json& input) {
      const std::string line = to_text(input) + "\n";
      batch.bytes += std::ssize(line) + kStoredBytesForRow;
      // Defaults can make rows far larger than they came.
      if (batch.bytes > 2 * static_cast<std::int64_t>(kMaxRowsBytes) + kMostRows * kStoredBytesForRow)
        throw Error(ErrorCode::kTooLarge,
                    "With their names and defaults, the rows pass 128 MiB. Split the batch.");
      write_all(inputs, line);
    };
    if (upload.is_csv || (text.first != '{' && text.first != '[' && text.first != 0)) {
      batch.details["ignored_columns"] = read_csv_rows(source, definition, sink);
    } else {
      const Json rest = read_json_rows(source, definition, sink);
      upload.limits.read(Fields(rest, {"inputs", "concurrency", "max_cost_usd"}));
    }
  };
  co_await run_long(batch.owner.key_id, check_rows);
  if (batch.bytes == 0) throw invalid_request("There are no rows. A batch needs at least one.");
  caller.require_valid();
  disk_.require_room_for_file(batch.bytes);
  const auto held = co_await quota_.hold(caller, batch.bytes);

  // A user's tab does one thing at a time.
  const bool is_in_tab = definition.session_settings(caller, dispatcher_.context().config).is_in_tab();
  batch.concurrency = is_in_tab ? 1 : upload.limits.concurrency.value_or(BatchLimits::kUsualConcurrency);
  batch.max_cost_usd = upload.limits.max_cost_usd.value_or(-1);
  batch.created_ms = now_ms();
  const std::optional<Idempotency> idempotency = upload.idempotency_for(text.sha256);
  batch = co_await store().begin(batch);
  std::exception_ptr failure;
  BatchRecord opened;
  try {
    co_await store_rows(batch, inputs);
    opened = co_await store().open(batch, idempotency);
  } catch (const Error&) {
    failure = std::current_exception();
  }
  if (opened.key != batch.key) co_await store().erase(batch.key);
  if (failure) std::rethrow_exception(failure);
  dispatcher_.wake();
  co_return opened;
}

Task<> Batches::store_rows(BatchRecord batch, const Descriptor& inputs) {
  ::lseek(inputs.get(), 0, SEEK_SET);
  std::string unread;
  std::vector<Json> states;
  const std::function<void()> read_slice = [&] {
    states.clear();
    for (std::size_t bytes = 0; states.size() < BatchStore::kRowsInSlice && bytes < 4 * kSpoolBlockBytes;) {
      const std::size_t end = unread.find('\n');
      if (end == std::string::npos) {
        const std::string more = read_some(inputs, kSpoolBlockBytes / 4);
        if (more.empty()) return;
        unread += more;
        continue;
      }
      states.push_back({{"input", parse_own_json(std::string_view(unread).substr(0, end))},
                        {"caller", batch.details["caller"]}});
      unread.erase(0, end + 1);
      bytes += end;
    }
  };
  for (std::int64_t row = 1;; row += std::ssize(states)) {
    co_await run_blocking(read_slice);
    if (states.empty()) co_return;
    co_await store().add_rows(batch, row, states);
  }
}

Task<BatchRecord> Batches::find(CallerId caller, std::string batch_id) {
  auto batch = co_await store().find(std::move(caller), batch_id);
  if (!batch)
    throw Error(ErrorCode::kNotFound,
                "There is no batch " + quote(batch_id) + ". GET /api/batches lists them.");
  co_return std::move(*batch);
}

Task<Json> Batches::describe(BatchRecord batch) {
  const RowCounts counts = co_await store().count_rows(batch.key);
  co_return describe_batch(batch, counts);
}

Task<BatchRecord> Batches::wait(BatchRecord batch, Deadline deadline, std::stop_token stop) {
  const std::shared_ptr<Signal> changes = dispatcher_.changes_of(batch.batch_id);
  const std::stop_token gateway_stop = dispatcher_.context().sessions.stopped();
  while (batch.ended_ms == 0 && Clock::now() < deadline && !stop.stop_requested() &&
         !gateway_stop.stop_requested()) {
    co_await changes->wait(std::min(deadline, after(kRunPollPeriod)), stop);
    batch = co_await find(batch.owner, batch.batch_id);
  }
  co_return batch;
}

Task<> Batches::cancel(BatchRecord batch) {
  const Json reason = describe_error(Error(ErrorCode::kCancelled, "The batch was cancelled."));
  co_await store().stop(batch.key, RunStatus::kCancelled, reason);
  dispatcher_.wake_for_cancel();
}

Task<std::int64_t> Batches::retry(BatchRecord batch, std::vector<RunStatus> statuses, BatchLimits limits) {
  if (batch.ended_ms == 0 && batch.stop_status)
    throw Error(ErrorCode::kConflict, "The batch is still stopping. Retry it when it has ended.");
  const Json content = co_await tasks_.store().content_of(batch.task);
  if (content.is_null())
    throw Error(ErrorCode::kConflict,
                "The batch's version of the task was deleted. Start a new batch with its failed rows.");
  if (limits.concurrency) batch.concurrency = *limits.concurrency;
  if (limits.max_cost_usd) batch.max_cost_usd = *limits.max_cost_usd;
  std::int64_t count = 0;
  for (const RunStatus status : statuses) count += co_await store().retry_rows(batch, status);
  dispatcher_.wake();
  co_return count;
}

std::string results_header(const BatchRecord& batch) {
  const Json& inputs = member(batch.details, "inputs");
  const auto is_own = [](const std::string& name) {
    return name == "output" || std::ranges::count(kOwnColumns, name) > 0;
  };
  std::vector<Json> cells = {"row", "status"};
  for (const Json& name : inputs)
    cells.emplace_back((is_own(name) ? "input." : "") + name.get<std::string>());
  const Json& outputs = member(batch.details, "outputs");
  for (const Json& name : outputs) cells.emplace_back("output." + name.get<std::string>());
  if (outputs.empty()) cells.emplace_back("output");
  cells.insert(cells.end(), kOwnColumns.begin() + 2, kOwnColumns.end());
  // Without the mark, Excel does not take it for UTF-8.
  return std::string(kByteOrderMark) + csv_line(cells);
}

std::string results_line(const BatchRecord& batch, const RunRecord& row) {
  const Json run = describe_run(row);
  std::vector<Json> cells = {run["row"], run["status"]};
  for (const Json& name : member(batch.details, "inputs"))
    cells.push_back(member(run["input"], name.get<std::string>()));
  const Json& outputs = member(batch.details, "outputs");
  for (const Json& name : outputs) cells.push_back(member(run["output"], name.get<std::string>()));
  if (outputs.empty()) cells.push_back(run["output"]);
  cells.insert(cells.end(), {run["text"], member(run["error"], "message"), run["run_id"], run["session_id"]});
  return csv_line(cells);
}

}  // namespace glovebox::gateway

#include <fmt/format.h>

#include "erasure.hpp"
#include "glovebox/base/ids.hpp"
#include "run_rows.hpp"

#define SELECT_BATCHES                                                                                   \
  "SELECT key, batch_id, key_id, subject, task_version, task_name, version, concurrency, begins_alone, " \
  "max_cost_usd, spent_usd, bytes, stop_status, error, created_ms, ended_ms, details FROM batches "

namespace glovebox::gateway {
namespace {

constexpr std::size_t kBytesInPageOfRows = std::size_t{1024} * 1024;
constexpr std::int64_t kLongestLoadMs = std::int64_t{3600} * 1000;

std::vector<BatchRecord> batches_in(Rows rows) {
  std::vector<BatchRecord> found;
  while (rows.next()) {
    found.push_back({.key = rows.integer(0),
                     .batch_id = rows.text(1),
                     .owner = {rows.text(2), rows.text(3)},
                     .task = {rows.integer(4), rows.text(5), rows.integer(6)},
                     .concurrency = rows.integer(7),
                     .begins_alone = rows.integer(8) != 0,
                     .max_cost_usd = rows.real(9),
                     .spent_usd = rows.real(10),
                     .bytes = rows.integer(11),
                     .error = parse_own_json(rows.text(13)),
                     .created_ms = rows.integer(14),
                     .ended_ms = rows.integer(15),
                     .details = parse_own_json(rows.text(16))});
    if (const std::string stop = rows.text(12); !stop.empty())
      found.back().stop_status = run_status_named(stop);
  }
  return found;
}

std::optional<BatchRecord> batch_with_key(Connection& db, std::int64_t batch) {
  std::vector<BatchRecord> found = batches_in(db.query(SELECT_BATCHES "WHERE key = ?", batch));
  return found.empty() ? std::nullopt : std::optional(std::move(found.front()));
}

// Gives the last row that it has queued, and their number.
std::pair<std::int64_t, std::int64_t> retry_slice(Connection& db, const BatchRecord& batch, RunStatus status,
                                                  std::int64_t after_row) {
  if (db.number({"SELECT key FROM batches WHERE key = ? AND key_id != 'erased'",
                 "SELECT key FROM batches WHERE key = ? AND key_id != 'erased' FOR UPDATE"},
                batch.key) == 0)
    return {};
  std::pair<std::int64_t, std::int64_t> slice;
  Rows rows = db.query(
      "UPDATE runs SET status = 'queued', due_ms = 0, is_cancelled = 0, error = 'null', ended_ms = 0, "
      "revision = revision + 1 WHERE key IN (SELECT key FROM runs WHERE batch = ? AND status = ? AND "
      "position > ? "
      "ORDER BY position LIMIT ?) RETURNING position",
      batch.key, to_string(status), after_row, BatchStore::kRowsInSlice);
  while (rows.next()) slice = {std::max(slice.first, rows.integer(0)), slice.second + 1};
  if (slice.second == 0) return slice;
  db.run("UPDATE batches SET ended_ms = 0 WHERE key = ?", batch.key);
  if (after_row == 0) {
    db.run(
        "UPDATE batches SET stop_status = '', error = 'null', concurrency = ?, max_cost_usd = ? WHERE key = "
        "?",
        batch.concurrency, Real{batch.max_cost_usd}, batch.key);
  }
  return slice;
}

class SqlBatchStore final : public BatchStore {
 public:
  SqlBatchStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  Task<BatchRecord> begin(BatchRecord batch) override {
    return database_.write([batch = std::move(batch)](Connection& db) {
      if (db.number("SELECT count(*) FROM batches WHERE ended_ms = 0 AND key_id = ? AND subject = ?",
                    batch.owner.key_id, batch.owner.subject) >= kMostUnfinished) {
        throw Error(
            ErrorCode::kRateLimited,
            fmt::format("{} batches have not ended yet. Let some finish, or cancel them.", kMostUnfinished));
      }
      BatchRecord begun = batch;
      begun.key = db.number(
          "INSERT INTO batches (batch_id, key_id, subject, task_version, task_name, version, concurrency, "
          "begins_alone, "
          "max_cost_usd, bytes, created_ms, details) VALUES (?, 'loading', ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) "
          "RETURNING key",
          batch.batch_id, batch.owner.subject, batch.task.key, batch.task.name, batch.task.version,
          batch.concurrency, batch.begins_alone ? 1 : 0, Real{batch.max_cost_usd}, batch.bytes,
          batch.created_ms, to_text(batch.details));
      return begun;
    });
  }

  Task<> add_rows(BatchRecord batch, std::int64_t first_row, std::vector<Json> states) override {
    return database_.write(
        [this, first_row, batch = std::move(batch), states = std::move(states)](Connection& db) {
          RunRecord run{.owner = batch.owner,
                        .task = batch.task,
                        .batch = batch.key,
                        .row = first_row,
                        .created_ms = batch.created_ms};
          for (const Json& state : states) {
            run.run_id = new_id("run");
            run.state = state;
            add_run(db, seals_, run);
            ++run.row;
          }
        });
  }

  Task<BatchRecord> open(BatchRecord batch, std::optional<Idempotency> idempotency) override {
    return database_.write([batch = std::move(batch), idempotency = std::move(idempotency)](Connection& db) {
      const char* earlier =
          "SELECT key, request_hash FROM batches WHERE key_id = ? AND subject = ? AND idempotency_key = ? "
          "AND created_ms > ?";
      if (const std::int64_t key = idempotency ? find_repeat(db, earlier, batch.owner, *idempotency) : 0;
          key != 0)
        return batch_with_key(db, key).value_or(batch);
      const Idempotency sent = idempotency.value_or(Idempotency());
      if (db.number("UPDATE batches SET key_id = ?, idempotency_key = nullif(?, ''), request_hash = ? "
                    "WHERE key = ? AND key_id = 'loading' RETURNING key",
                    batch.owner.key_id, sent.key, sent.request_hash, batch.key) == 0)
        throw Error(ErrorCode::kStorageFailed,
                    "The rows took over an hour to store, and none has run. Send them again.");
      return batch;
    });
  }

  Task<std::optional<BatchRecord>> find(CallerId caller, std::string batch_id) override {
    return database_.read([=](Connection& db) {
      return first_seen_by(caller, batches_in(db.query(SELECT_BATCHES "WHERE batch_id = ?", batch_id)));
    });
  }

  Task<std::optional<BatchRecord>> with_key(std::int64_t batch) override {
    return database_.read([batch](Connection& db) { return batch_with_key(db, batch); });
  }

  Task<std::vector<BatchRecord>> list(CallerId caller, std::string task_name, std::int64_t before,
                                      int limit) override {
    return database_.read([=](Connection& db) {
      return batches_in(db.query(SELECT_BATCHES
                                 "WHERE key_id = ? AND ? IN ('', subject) AND ? IN ('', task_name) "
                                 "AND key < ? ORDER BY key DESC LIMIT ?",
                                 caller.key_id, caller.subject, task_name, before, limit));
    });
  }

  Task<RowCounts> count_rows(std::int64_t batch) override {
    return database_.read([batch](Connection& db) {
      RowCounts counts;
      for (Rows rows = db.query("SELECT status, count(*) FROM runs WHERE batch = ? GROUP BY status", batch);
           rows.next();)
        counts[run_status_named(rows.text(0))] = rows.integer(1);
      return counts;
    });
  }

  Task<std::vector<RunRecord>> rows(std::int64_t batch, std::optional<RunStatus> status,
                                    std::int64_t after_row, int limit) override {
    return database_.read([=, this](Connection& db) {
      const char* all =
          SELECT_RUNS "WHERE batch = ?1 AND batch != 0 AND position > ?3 ORDER BY position LIMIT ?4";
      const char* some =
          SELECT_RUNS "WHERE batch = ?1 AND status = ?2 AND position > ?3 ORDER BY position LIMIT ?4";
      return runs_in(
          seals_,
          db.query(status ? some : all, batch, to_string(status.value_or(RunStatus())), after_row, limit),
          kBytesInPageOfRows);
    });
  }

  Task<> narrow(std::int64_t batch) override {
    return database_.write(
        [batch](Connection& db) { db.run("UPDATE batches SET concurrency = 1 WHERE key = ?", batch); });
  }

  Task<> stop(std::int64_t batch, RunStatus status, Json error) override {
    return database_.write([=](Connection& db) {
      db.run(
          "UPDATE batches SET stop_status = ?, error = ? WHERE key = ? AND ended_ms = 0 AND stop_status != "
          "'cancelled'",
          to_string(status), to_text(error), batch);
      if (status == RunStatus::kCancelled)
        db.run("UPDATE runs SET is_cancelled = 1 WHERE batch = ? AND status = 'running'", batch);
    });
  }

  Task<> end_stopped_rows(std::int64_t batch) override {
    return database_.write([key = batch](Connection& db) {
      if (db.number(SKIPPING_LOCKED("SELECT key FROM batches WHERE key = ?"), key) == 0) return;
      const BatchRecord batch = batch_with_key(db, key).value_or(BatchRecord());
      if (!batch.stop_status) return;
      db.run(
          "UPDATE runs SET status = ?, error = ?, ended_ms = ?, revision = revision + 1 WHERE ended_ms = 0 "
          "AND key IN "
          "(SELECT key FROM runs WHERE batch = ? AND status IN ('queued', 'waiting') LIMIT ?)",
          to_string(*batch.stop_status), to_text(batch.error), now_ms(), key, kRowsInSlice);
    });
  }

  Task<> end(std::int64_t batch, std::int64_t now_ms, std::vector<NewDelivery> deliveries) override {
    return database_.write([this, batch, now_ms, deliveries = std::move(deliveries)](Connection& db) {
      if (db.number(SKIPPING_LOCKED("SELECT key FROM batches WHERE key = ? AND ended_ms = 0"), batch) == 0 ||
          db.number(
              "SELECT key FROM runs WHERE batch = ? AND status IN ('queued', 'running', 'waiting') LIMIT 1",
              batch) != 0)
        return;
      db.run("UPDATE batches SET ended_ms = ? WHERE key = ?", now_ms, batch);
      add_deliveries(db, seals_, deliveries);
    });
  }

  Task<std::int64_t> retry_rows(BatchRecord batch, RunStatus status) override {
    std::int64_t count = 0;
    std::int64_t after_row = 0;
    const auto job = [&](Connection& db) { return retry_slice(db, batch, status, after_row); };
    for (;;) {
      const std::pair<std::int64_t, std::int64_t> slice = co_await database_.write(job);
      if (slice.second == 0) co_return count;
      after_row = slice.first;
      count += slice.second;
    }
  }

  Task<> erase(std::int64_t batch) override {
    const auto hide = [batch](Connection& db) {
      return db.number(
          "UPDATE batches SET key_id = 'erased' WHERE key = ? "
          "AND (ended_ms != 0 OR key_id IN ('loading', 'erased')) RETURNING key",
          batch);
    };
    const std::int64_t hidden = co_await database_.write(hide);
    if (hidden == 0) co_return;
    co_await erase_in_slices(
        database_,
        "DELETE FROM runs WHERE key IN (SELECT key FROM runs WHERE batch = ? LIMIT 250) RETURNING 1", batch);
    co_await erase_in_slices(database_, "DELETE FROM batches WHERE key = ? RETURNING 1", batch);
    co_await database_.empty_log();
  }

  Task<> erase_ended_before(std::int64_t unix_ms) override {
    const auto find_old = [unix_ms](Connection& db) {
      Rows rows = db.query(
          "SELECT key FROM batches WHERE ended_ms BETWEEN 1 AND ? OR key_id = 'erased' "
          "OR (key_id = 'loading' AND created_ms < ?)",
          unix_ms, now_ms() - kLongestLoadMs);
      std::vector<std::int64_t> keys;
      while (rows.next()) keys.push_back(rows.integer(0));
      return keys;
    };
    const std::vector<std::int64_t> old = co_await database_.read(find_old);
    for (const std::int64_t batch : old) co_await erase(batch);
  }

 private:
  Database& database_;
  const Seals& seals_;
};

}  // namespace

std::unique_ptr<BatchStore> make_sql_batch_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlBatchStore>(database, seals);
}

}  // namespace glovebox::gateway

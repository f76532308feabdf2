#include <fmt/format.h>

#include "erasure.hpp"
#include "run_rows.hpp"

namespace glovebox::gateway {
namespace {

// How many more rows a batch may start. A first row that goes alone makes the recording for the rest.
#define FREE_SLOTS                                                                             \
  "CASE WHEN begins_alone = 0 "                                                                \
  "OR EXISTS (SELECT 1 FROM runs WHERE batch = b.key AND status IN ('completed', 'waiting')) " \
  "OR (SELECT count(*) FROM (SELECT 1 FROM runs WHERE batch = b.key AND status IN ('failed', " \
  "'needs_person') LIMIT 3) AS few) = 3 "                                                      \
  "THEN concurrency ELSE 1 END - (SELECT count(*) FROM runs WHERE batch = b.key AND status = 'running')"

// The next row's even share of what is left of the budget, or below 0 if there is none. Nothing if no row
// may start.
std::optional<double> allowance_of_next_row(Connection& db, std::int64_t batch) {
  // A statement of its own, so that the next one sees all that the last holder of the lock wrote.
  if (db.number(SKIPPING_LOCKED("SELECT key FROM batches WHERE key = ? AND stop_status = ''"), batch) == 0)
    return std::nullopt;
  Rows rows = db.query("SELECT " FREE_SLOTS
                       ", max_cost_usd, spent_usd, "
                       "(SELECT sum(allowance_usd) FROM runs WHERE batch = b.key AND status = 'running') "
                       "FROM batches b WHERE key = ?",
                       batch);
  if (!rows.next() || rows.integer(0) <= 0) return std::nullopt;
  if (rows.real(1) < 0) return -1;
  return std::max(0.0, rows.real(1) - rows.real(2) - std::max(0.0, rows.real(3))) /
         static_cast<double>(rows.integer(0));
}

class SqlRunStore final : public RunStore {
 public:
  SqlRunStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  Task<RunRecord> add(RunRecord run, std::optional<Idempotency> idempotency) override {
    return database_.write([this, run = std::move(run),
                            idempotency = std::move(idempotency)](Connection& db) {
      const char* earlier =
          "SELECT key, request_hash FROM runs WHERE key_id = ? AND subject = ? AND idempotency_key = ? AND "
          "created_ms > ?";
      std::int64_t key = idempotency ? find_repeat(db, earlier, run.owner, *idempotency) : 0;
      if (key != 0) return with_key(db, key);
      if (db.number(
              "SELECT count(*) FROM runs WHERE batch = 0 AND status IN ('queued', 'running', 'waiting') "
              "AND key_id = ? AND subject = ?",
              run.owner.key_id, run.owner.subject) >= kMostUnfinishedRuns) {
        throw Error(
            ErrorCode::kRateLimited,
            fmt::format("{} runs have not ended yet. Let some finish, or use a batch.", kMostUnfinishedRuns));
      }
      add_run(db, seals_, run);
      key = db.number("SELECT key FROM runs WHERE run_id = ?", run.run_id);
      if (idempotency)
        db.run("UPDATE runs SET idempotency_key = ?, request_hash = ? WHERE key = ?", idempotency->key,
               idempotency->request_hash, key);
      return with_key(db, key);
    });
  }

  Task<std::optional<RunRecord>> find(CallerId caller, std::string run_id) override {
    return database_.read([=, this](Connection& db) {
      return first_seen_by(caller, runs_in(seals_, db.query(SELECT_RUNS "WHERE run_id = ?", run_id)));
    });
  }

  Task<std::optional<RunRecord>> find_by_approval(CallerId caller, std::string approval_id) override {
    return database_.read([=, this](Connection& db) {
      return first_seen_by(
          caller,
          runs_in(seals_, db.query(SELECT_RUNS "WHERE approval_id = ? AND approval_id != ''", approval_id)));
    });
  }

  Task<std::vector<RunRecord>> list(CallerId caller, std::string task_name, std::int64_t before,
                                    int limit) override {
    return database_.read([=, this](Connection& db) {
      return runs_in(seals_,
                     db.query(SELECT_RUNS "WHERE batch = 0 AND key_id = ? AND ? IN ('', subject) "
                                          "AND ? IN ('', task_name) AND key < ? ORDER BY key DESC LIMIT ?",
                              caller.key_id, caller.subject, task_name, before, limit));
    });
  }

  Task<std::vector<RunRecord>> waiting(CallerId caller, std::string after_approval_id, int limit) override {
    return database_.read([=, this](Connection& db) {
      return runs_in(seals_,
                     db.query(SELECT_RUNS "WHERE status = 'waiting' AND key_id = ? AND ? IN ('', subject) "
                                          "AND approval_id > ? ORDER BY approval_id LIMIT ?",
                              caller.key_id, caller.subject, after_approval_id, limit));
    });
  }

  Task<bool> save(RunRecord run, double spent_usd, std::vector<NewDelivery> deliveries) override {
    return database_.write(
        [this, spent_usd, run = std::move(run), deliveries = std::move(deliveries)](Connection& db) {
          if (db.number("UPDATE runs SET status = ?, due_ms = ?, allowance_usd = ?, session = ?, approval_id "
                        "= ?, error = ?, "
                        "ended_ms = ?, sealed = ?, revision = revision + 1 WHERE key = ? AND revision = ? "
                        "RETURNING key",
                        to_string(run.status), run.due_ms, Real{run.allowance_usd}, run.session,
                        run.approval_id, to_text(run.error), run.ended_ms,
                        Blob{seals_.seal_json(run.state, run.run_id)}, run.key, run.revision) == 0)
            return false;
          if (spent_usd > 0)
            db.run("UPDATE batches SET spent_usd = spent_usd + ? WHERE key = ?", Real{spent_usd}, run.batch);
          add_deliveries(db, seals_, deliveries);
          return true;
        });
  }

  Task<> ask_to_cancel(std::int64_t run) override {
    return database_.write([run](Connection& db) {
      db.run("UPDATE runs SET is_cancelled = 1 WHERE key = ? AND ended_ms = 0", run);
    });
  }

  Task<> erase(std::int64_t run) override {
    co_await erase_in_slices(database_, "DELETE FROM runs WHERE key = ? RETURNING 1", run);
    co_await database_.empty_log();
  }

  Task<std::vector<RunQueue>> queues(std::int64_t now_ms) override {
    return database_.read([now_ms](Connection& db) {
      using enum RunQueue::Need;
      std::vector<RunQueue> queues;
      for (Rows rows = db.query(
               "SELECT key_id, subject FROM runs WHERE batch = 0 AND status = 'queued' AND due_ms <= ? "
               "GROUP BY subject, key_id ORDER BY min(key)",
               now_ms);
           rows.next();)
        queues.push_back({{rows.text(0), rows.text(1)}});
      Rows rows = db.query(
          "SELECT key_id, subject, key, "
          "EXISTS (SELECT 1 FROM runs WHERE batch = b.key AND status IN ('queued', 'waiting')), "
          "EXISTS (SELECT 1 FROM runs WHERE batch = b.key AND status = 'running'), stop_status != '', "
          "EXISTS (SELECT 1 FROM runs WHERE batch = b.key AND status = 'queued' AND due_ms <= ?), " FREE_SLOTS
          " FROM batches b WHERE ended_ms = 0 AND key_id NOT IN ('loading', 'erased') ORDER BY key",
          now_ms);
      while (rows.next()) {
        const bool has_idle_rows = rows.integer(3) != 0;
        const bool is_stopped = rows.integer(5) != 0;
        const RunQueue::Need need = !has_idle_rows ? kEnd : (is_stopped ? kStop : kRun);
        if (need == kEnd && rows.integer(4) != 0) continue;
        if (need == kRun && (rows.integer(6) == 0 || rows.integer(7) <= 0)) continue;
        queues.push_back({{rows.text(0), rows.text(1)}, rows.integer(2), need});
      }
      return queues;
    });
  }

  Task<std::optional<RunRecord>> claim(RunQueue queue, std::string holder, std::int64_t now_ms) override {
    return database_.write([=, this](Connection& db) -> std::optional<RunRecord> {
      const std::optional<double> allowance = queue.batch == 0 ? -1 : allowance_of_next_row(db, queue.batch);
      if (!allowance) return std::nullopt;
      const std::int64_t key = db.number(
          SKIPPING_LOCKED("SELECT key FROM runs WHERE batch = ? AND status = 'queued' AND due_ms <= ? "
                          "AND key_id = ? AND subject = ? ORDER BY position LIMIT 1"),
          queue.batch, now_ms, queue.owner.key_id, queue.owner.subject);
      if (key == 0) return std::nullopt;
      db.run(
          "UPDATE runs SET status = 'running', holder = ?, allowance_usd = ?, revision = revision + 1 WHERE "
          "key = ?",
          holder, Real{*allowance}, key);
      return with_key(db, key);
    });
  }

  Task<std::vector<ClaimedRun>> unheld_by_others(std::string holder) override {
    return database_.read([holder = std::move(holder)](Connection& db) {
      Rows rows = db.query({"SELECT key, revision, is_cancelled FROM runs WHERE status = 'running'",
                            "SELECT key, revision, is_cancelled FROM runs WHERE status = 'running' "
                            "AND (holder = ? OR holder NOT IN (SELECT replica_id FROM owners))"},
                           holder);
      std::vector<ClaimedRun> runs;
      while (rows.next()) runs.push_back({rows.integer(0), rows.integer(1), rows.integer(2) != 0});
      return runs;
    });
  }

  Task<std::optional<RunRecord>> take_over(ClaimedRun run, std::string holder) override {
    return database_.write([=, this](Connection& db) -> std::optional<RunRecord> {
      if (db.number("UPDATE runs SET holder = ?, revision = revision + 1 WHERE key = ? AND revision = ? "
                    "RETURNING key",
                    holder, run.key, run.revision) == 0)
        return std::nullopt;
      return with_key(db, run.key);
    });
  }

  Task<> erase_ended_before(std::int64_t unix_ms) override {
    return erase_in_slices(database_,
                           "DELETE FROM runs WHERE key IN (SELECT key FROM runs "
                           "WHERE batch = 0 AND ended_ms BETWEEN 1 AND ? LIMIT 250) RETURNING 1",
                           unix_ms);
  }

 private:
  RunRecord with_key(Connection& db, std::int64_t key) const {
    return runs_in(seals_, db.query(SELECT_RUNS "WHERE key = ?", key)).at(0);
  }

  Database& database_;
  const Seals& seals_;
};

}  // namespace

std::unique_ptr<RunStore> make_sql_run_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlRunStore>(database, seals);
}

}  // namespace glovebox::gateway

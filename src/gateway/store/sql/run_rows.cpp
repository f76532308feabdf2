#include "run_rows.hpp"

#include <algorithm>

namespace glovebox::gateway {

RunStatus run_status_named(std::string_view name) {
  const auto* found = std::ranges::find(kRunStatusNames, name);
  return found == kRunStatusNames.end() ? RunStatus::kNeedsPerson
                                        : static_cast<RunStatus>(found - kRunStatusNames.begin());
}

std::vector<RunRecord> runs_in(const Seals& seals, Rows rows, std::size_t most_bytes) {
  std::vector<RunRecord> found;
  for (std::size_t bytes = 0; bytes < most_bytes && rows.next();) {
    const std::string sealed = rows.text(20);
    bytes += sealed.size();
    found.push_back({.key = rows.integer(0),
                     .run_id = rows.text(1),
                     .owner = {rows.text(2), rows.text(3)},
                     .task = {rows.integer(4), rows.text(5), rows.integer(6)},
                     .batch = rows.integer(7),
                     .batch_id = rows.text(8),
                     .row = rows.integer(9),
                     .status = run_status_named(rows.text(10)),
                     .due_ms = rows.integer(11),
                     .revision = rows.integer(12),
                     .is_cancelled = rows.integer(13) != 0,
                     .allowance_usd = rows.real(14),
                     .session = rows.integer(15),
                     .approval_id = rows.text(16),
                     .error = parse_own_json(rows.text(17)),
                     .created_ms = rows.integer(18),
                     .ended_ms = rows.integer(19),
                     .state = seals.open_json(sealed, rows.text(1))});
  }
  return found;
}

// Single runs take their turns in order of age.
void add_run(Connection& db, const Seals& seals, const RunRecord& run) {
  db.run(
      "INSERT INTO runs (run_id, key_id, subject, task_version, task_name, version, batch, position, status, "
      "error, created_ms, ended_ms, sealed) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
      run.run_id, run.owner.key_id, run.owner.subject, run.task.key, run.task.name, run.task.version,
      run.batch, run.batch == 0 ? run.created_ms : run.row, to_string(run.status), to_text(run.error),
      run.created_ms, run.ended_ms, Blob{seals.seal_json(run.state, run.run_id)});
}

std::int64_t find_repeat(Connection& db, const char* query, const CallerId& caller,
                         const Idempotency& idempotency) {
  db.lock("idempotency " + caller.key_id + idempotency.key);
  Rows rows = db.query(query, caller.key_id, caller.subject, idempotency.key,
                       now_ms() - SessionStore::kIdempotencyMs);
  if (!rows.next()) return 0;
  if (rows.text(1) != idempotency.request_hash) throw reused_idempotency_key();
  return rows.integer(0);
}

}  // namespace glovebox::gateway

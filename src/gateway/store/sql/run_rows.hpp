#pragma once

#include "stores.hpp"

// The table of runs, as the stores of tasks, runs and batches share it.
namespace glovebox::gateway {

// A query for runs_in(), up to its WHERE.
#define SELECT_RUNS                                                                                \
  "SELECT key, run_id, key_id, subject, task_version, task_name, version, batch, "                 \
  "(SELECT batch_id FROM batches WHERE batches.key = batch), position, status, due_ms, revision, " \
  "is_cancelled, "                                                                                 \
  "allowance_usd, session, approval_id, error, created_ms, ended_ms, sealed FROM runs "

// It stops after the run that brings their states to `most_bytes`.
std::vector<RunRecord> runs_in(const Seals& seals, Rows rows, std::size_t most_bytes = std::string::npos);
RunStatus run_status_named(std::string_view name);
void add_run(Connection& db, const Seals& seals, const RunRecord& run);

// The key of the row that the query finds for this caller's Idempotency-Key, or 0. The query takes the key's
// id, the subject, the Idempotency-Key and the earliest time, and gives `key` and `request_hash`. Throws
// conflict if that was another request.
std::int64_t find_repeat(Connection& db, const char* query, const CallerId& caller,
                         const Idempotency& idempotency);

}  // namespace glovebox::gateway

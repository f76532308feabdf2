#include "glovebox/gateway/store/sandbox_store.hpp"

#include "connection.hpp"

#define SELECT_SANDBOXES                                                                            \
  "SELECT b.key, sandbox_id, coalesce(session_id, ''), kind, started_ms, ended_ms, ending, sealed " \
  "FROM sandboxes b LEFT JOIN sessions s ON s.key = b.session "

namespace glovebox::gateway {
namespace {

SandboxRecord sandbox_in(const Rows& rows) {
  return {rows.integer(0), rows.text(1),    rows.text(2), rows.text(3),
          rows.integer(4), rows.integer(5), rows.text(6)};
}

}  // namespace

void SandboxStore::add(SandboxRecord record) {
  record.output = sealer_.seal(record.output, record.sandbox_id);
  database_.write_later([record = std::move(record)](Connection& db) {
    // Its session may have been deleted meanwhile, and then nothing of it is kept.
    db.run(
        "INSERT INTO sandboxes SELECT NULL, ?1, session, ?3, ?4, ?5, ?6, ?7 FROM (SELECT (SELECT key FROM "
        "sessions WHERE session_id = ?2) AS session) WHERE ?2 = '' OR session IS NOT NULL",
        record.sandbox_id, record.session_id, record.kind, record.started_ms, record.ended_ms, record.ending,
        Blob{record.output});
    db.run("DELETE FROM sandboxes WHERE key <= (SELECT max(key) FROM sandboxes) - ?", kMostKept);
  });
}

Task<std::optional<SandboxRecord>> SandboxStore::find(std::string sandbox_id) {
  std::optional<SandboxRecord> found;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(SELECT_SANDBOXES "WHERE sandbox_id = ?", sandbox_id);
    if (!rows.next()) return;
    found = sandbox_in(rows);
    found->output = sealer_.open(rows.text(7), sandbox_id).value_or("storage_key does not open this output.");
  };
  co_await database_.read(job);
  co_return found;
}

Task<std::vector<SandboxRecord>> SandboxStore::list(std::string session_id, std::int64_t before, int limit) {
  std::vector<SandboxRecord> found;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(SELECT_SANDBOXES
                         "WHERE (?1 = '' OR session_id = ?1) AND b.key < ?2 ORDER BY b.key DESC LIMIT ?3",
                         session_id, before, limit);
    while (rows.next()) found.push_back(sandbox_in(rows));
  };
  co_await database_.read(job);
  co_return found;
}

}  // namespace glovebox::gateway

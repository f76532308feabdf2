#include "stores.hpp"

#define SELECT_SANDBOXES                                                                            \
  "SELECT b.key, sandbox_id, coalesce(session_id, ''), kind, started_ms, ended_ms, ending, sealed " \
  "FROM sandboxes b LEFT JOIN sessions s ON s.key = b.session "

namespace glovebox::gateway {
namespace {

SandboxRecord sandbox_in(const Rows& rows) {
  return {rows.integer(0), rows.text(1),    rows.text(2), rows.text(3),
          rows.integer(4), rows.integer(5), rows.text(6)};
}

class SqlSandboxStore final : public SandboxStore {
 public:
  SqlSandboxStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  void add(SandboxRecord record) override {
    record.output = seals_.seal_output(record);
    database_.write_later([record = std::move(record)](Connection& db) {
      db.run(
          "INSERT INTO sandboxes (sandbox_id, session, kind, started_ms, ended_ms, ending, sealed) "
          "SELECT ?1, session, ?3, ?4, ?5, ?6, ?7 "
          "FROM (SELECT (SELECT key FROM sessions WHERE session_id = ?2) AS session) AS found "
          "WHERE ?2 = '' OR session IS NOT NULL",
          record.sandbox_id, record.session_id, record.kind, record.started_ms, record.ended_ms,
          record.ending, Blob{record.output});
      db.run("DELETE FROM sandboxes WHERE key <= (SELECT max(key) FROM sandboxes) - ?", kMostKept);
    });
  }

  Task<std::optional<SandboxRecord>> find(std::string sandbox_id) override {
    return database_.read([=, this](Connection& db) -> std::optional<SandboxRecord> {
      Rows rows = db.query(SELECT_SANDBOXES "WHERE sandbox_id = ?", sandbox_id);
      if (!rows.next()) return std::nullopt;
      SandboxRecord found = sandbox_in(rows);
      found.output = seals_.open_output(sandbox_id, rows.text(7));
      return found;
    });
  }

  Task<std::vector<SandboxRecord>> list(std::string session_id, std::int64_t before, int limit) override {
    return database_.read([=](Connection& db) {
      Rows rows = db.query(SELECT_SANDBOXES
                           "WHERE (?1 = '' OR session_id = ?1) AND b.key < ?2 ORDER BY b.key DESC LIMIT ?3",
                           session_id, before, limit);
      std::vector<SandboxRecord> found;
      while (rows.next()) found.push_back(sandbox_in(rows));
      return found;
    });
  }

 private:
  Database& database_;
  const Seals& seals_;
};

}  // namespace

std::unique_ptr<SandboxStore> make_sql_sandbox_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlSandboxStore>(database, seals);
}

}  // namespace glovebox::gateway

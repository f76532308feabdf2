#include "glovebox/gateway/store/audit_store.hpp"

#include "connection.hpp"

namespace glovebox::gateway {

void AuditStore::add(std::string kind, const Json& entry) {
  database_.write_later([kind = std::move(kind), text = to_text(entry),
                         most = most_of_a_kind_](Connection& db) {
    db.run("INSERT INTO audit SELECT NULL, ?1, coalesce(max(number), 0) + 1, ?2 FROM audit WHERE kind = ?1",
           kind, text);
    db.run(
        "DELETE FROM audit WHERE kind = ?1 AND number <= (SELECT max(number) FROM audit WHERE kind = ?1) - "
        "?2",
        kind, most);
  });
}

Task<std::vector<AuditRow>> AuditStore::list(std::string kind, std::int64_t before, int limit) {
  std::vector<AuditRow> found;
  const Database::Job job = [&](Connection& db) {
    Rows rows =
        db.query("SELECT key, entry FROM audit WHERE ? IN ('', kind) AND key < ? ORDER BY key DESC LIMIT ?",
                 kind, before, limit);
    while (rows.next()) found.push_back({rows.integer(0), Json::parse(rows.text(1))});
  };
  co_await database_.read(job);
  co_return found;
}

}  // namespace glovebox::gateway

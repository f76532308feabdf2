#include "stores.hpp"

namespace glovebox::gateway {
namespace {

class SqlAuditStore final : public AuditStore {
 public:
  explicit SqlAuditStore(Database& database) : database_(database) {}

  void add(std::string kind, const Json& entry, int most_of_a_kind) override {
    database_.write_later([kind = std::move(kind), text = to_text(entry), most_of_a_kind](Connection& db) {
      db.lock("audit " + kind);
      db.run(
          "INSERT INTO audit (kind, number, entry) SELECT ?1, coalesce(max(number), 0) + 1, ?2 FROM audit "
          "WHERE kind = ?1",
          kind, text);
      db.run(
          "DELETE FROM audit WHERE kind = ?1 "
          "AND number <= (SELECT max(number) FROM audit WHERE kind = ?1) - ?2",
          kind, most_of_a_kind);
    });
  }

  Task<std::vector<AuditRow>> list(std::string kind, std::int64_t before, int limit) override {
    return database_.read([=](Connection& db) {
      Rows rows =
          db.query("SELECT key, entry FROM audit WHERE ? IN ('', kind) AND key < ? ORDER BY key DESC LIMIT ?",
                   kind, before, limit);
      std::vector<AuditRow> found;
      while (rows.next()) found.push_back({rows.integer(0), parse_own_json(rows.text(1))});
      return found;
    });
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<AuditStore> make_sql_audit_store(Database& database) {
  return std::make_unique<SqlAuditStore>(database);
}

}  // namespace glovebox::gateway

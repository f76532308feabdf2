#include <fmt/format.h>

#include "schema.hpp"

namespace glovebox::gateway {
namespace {

// Each comes after those that it refers to.
constexpr std::array kImportedTables = {"profiles",        "sessions",      "turns",         "events",
                                        "journal",         "journal_gists", "files",         "browser_states",
                                        "page_states",     "state_parts",   "session_parts", "profile_parts",
                                        "session_secrets", "approvals",     "screenshots",   "sandboxes",
                                        "mcp_clients",     "recordings",    "keys",          "usage",
                                        "reservations",    "audit",         "tasks",         "task_versions",
                                        "batches",         "runs",          "deliveries"};
constexpr std::size_t kBytesInFlight = std::size_t{4} * 1024 * 1024;

struct Table {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::string> types;
  bool has_sequence = false;

  [[nodiscard]] std::string select() const {
    return fmt::format("SELECT {} FROM {}", fmt::join(columns, ", "), name);
  }
};

// Without the columns that only replicas have.
Table describe_table(Connection& target, const std::string& name) {
  Table table{name};
  Rows rows = target.query(
      "SELECT CAST(attname AS text), format_type(atttypid, NULL), attidentity != '' FROM pg_attribute "
      "WHERE attrelid = to_regclass(?) AND attnum > 0 AND NOT attisdropped AND attname NOT IN ('replica', "
      "'epoch', 'last_commit') "
      "ORDER BY attnum",
      name);
  while (rows.next()) {
    table.columns.push_back(rows.text(0));
    table.types.push_back(rows.text(1));
    table.has_sequence = table.has_sequence || rows.integer(2) != 0;
  }
  return table;
}

// One row of either database, with its bytes.
class RowCopy {
 public:
  RowCopy(const Table& table, const Rows& rows) : texts_(table.columns.size()) {
    for (std::size_t at = 0; at < texts_.size(); ++at) {
      const int column = static_cast<int>(at);
      const std::string& type = table.types[at];
      if (rows.is_null(column)) {
        values.emplace_back();
      } else if (type == "bigint") {
        values.emplace_back(rows.integer(column));
        texts_[at] = std::to_string(rows.integer(column));
      } else if (type == "double precision") {
        values.emplace_back(Real{rows.real(column)});
        texts_[at] = fmt::to_string(rows.real(column));
      } else {
        texts_[at] = rows.text(column);
        values.push_back(type == "bytea" ? SqlValue(Blob{texts_[at]}) : SqlValue(&texts_[at]));
      }
      bytes += texts_[at].size();
    }
  }
  RowCopy(const RowCopy&) = delete;
  RowCopy& operator=(const RowCopy&) = delete;

  // These are summed over a table, so that the rows' order does not matter.
  [[nodiscard]] std::size_t checksum() const {
    Sha256 hash;
    for (std::size_t at = 0; at < texts_.size(); ++at) {
      hash.add(fmt::format("{} {} ", values[at].index(), texts_[at].size()));
      hash.add(texts_[at]);
    }
    return std::hash<std::string>()(hash.finish());
  }

  std::vector<SqlValue> values;
  std::size_t bytes = 64;

 private:
  std::vector<std::string> texts_;
};

struct Tally {
  std::int64_t rows = 0;
  std::size_t checksum = 0;

  void add(const RowCopy& row) {
    ++rows;
    checksum += row.checksum();
  }
  bool operator==(const Tally&) const = default;
};

Tally copy_table(Connection& source, Connection& target, const Table& table) {
  const std::string insert =
      fmt::format("INSERT INTO {} ({}) VALUES ({})", table.name, fmt::join(table.columns, ", "),
                  fmt::join(std::vector(table.columns.size(), '?'), ", "));
  Tally tally;
  std::size_t unsent = 0;
  for (Rows rows = source.query(table.select().c_str()); rows.next();) {
    const RowCopy row(table, rows);
    tally.add(row);
    target.run_with(insert.c_str(), row.values);
    unsent += row.bytes;
    if (unsent < kBytesInFlight) continue;
    target.query("SELECT 1");
    unsent = 0;
  }
  if (table.has_sequence)
    target.run(
        fmt::format("SELECT setval(pg_get_serial_sequence('{0}', 'key'), max(key)) FROM {0}", table.name)
            .c_str());
  return tally;
}

Tally read_back(Connection& target, const Table& table) {
  target.run(fmt::format("DECLARE rows_of_{} CURSOR FOR {}", table.name, table.select()).c_str());
  const std::string fetch = "FETCH 64 FROM rows_of_" + table.name;
  Tally tally;
  for (std::int64_t before = -1; before < tally.rows;) {
    before = tally.rows;
    for (Rows rows = target.query(fetch.c_str()); rows.next();) tally.add(RowCopy(table, rows));
  }
  target.run(("CLOSE rows_of_" + table.name).c_str());
  return tally;
}

void require_unused(Connection& target) {
  if (target.number("SELECT count(*) FROM replicas WHERE expires_at > now()") != 0)
    throw Error(ErrorCode::kStorageFailed, "A gateway is using the PostgreSQL database. Stop it first.");
  for (const char* table : kImportedTables) {
    if (target.number(fmt::format("SELECT EXISTS (SELECT FROM {})", table).c_str()) == 0) continue;
    throw Error(
        ErrorCode::kStorageFailed,
        fmt::format(
            "The PostgreSQL database already has rows in {}, and a copy never merges. Name a new database.",
            table));
  }
}

}  // namespace

std::int64_t import_into_postgres(Connection& source, const PostgresLogin& login, const Sealer& sealer,
                                  const std::function<void()>& before_commit) {
  const auto target = begin_maintenance(login);
  target->run("SET LOCAL idle_in_transaction_session_timeout = 0");
  migrate_postgres(*target);
  require_unused(*target);
  require_storage_key(*target, digest_of_storage_key(sealer));
  // A session's history_bytes has its parts' sizes already.
  target->run("ALTER TABLE session_parts DISABLE TRIGGER part_changes_bytes");
  std::int64_t rows = 0;
  for (const char* name : kImportedTables) {
    const Table table = describe_table(*target, name);
    const Tally copied = copy_table(source, *target, table);
    if (read_back(*target, table) != copied)
      throw Error(ErrorCode::kStorageFailed,
                  fmt::format("The copy of the table {} differs from it, so nothing was kept.", name));
    rows += copied.rows;
  }
  target->run("ALTER TABLE session_parts ENABLE TRIGGER part_changes_bytes");
  before_commit();
  target->commit();
  return rows;
}

}  // namespace glovebox::gateway

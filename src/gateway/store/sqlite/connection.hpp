#pragma once

#include <SQLiteCpp/SQLiteCpp.h>

#include <filesystem>
#include <map>
#include <memory>
#include <string_view>

namespace glovebox::gateway {

// Binds as REAL. A bare double would be taken for an integer.
struct Real {
  double value;
};

// Binds as BLOB, where a string binds as TEXT.
struct Blob {
  std::string_view bytes;
};

// A bound statement, which is reset when this goes so that it holds no read lock.
class Rows {
 public:
  explicit Rows(SQLite::Statement& statement) : statement_(statement) {}
  Rows(const Rows&) = delete;
  Rows& operator=(const Rows&) = delete;
  ~Rows() { statement_.tryReset(); }

  bool next() { return statement_.executeStep(); }
  [[nodiscard]] bool is_null(int column) const { return statement_.isColumnNull(column); }
  [[nodiscard]] std::int64_t integer(int column) const { return statement_.getColumn(column).getInt64(); }
  [[nodiscard]] double real(int column) const { return statement_.getColumn(column).getDouble(); }
  [[nodiscard]] std::string text(int column) const { return statement_.getColumn(column).getString(); }

 private:
  SQLite::Statement& statement_;
};

// The open database. SQL is always a constant, prepared once; values are always bound.
class Connection {
 public:
  // The one that writes, and those that only read. The first must be open before the others.
  Connection(const std::filesystem::path& file, bool syncs_each_commit);
  explicit Connection(const std::filesystem::path& file);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  template <typename... Values>
  Rows query(const char* sql, const Values&... values) {
    SQLite::Statement& statement = statements_.try_emplace(sql, database_, sql).first->second;
    [[maybe_unused]] int index = 0;
    (bind(statement, ++index, values), ...);
    return Rows(statement);
  }

  template <typename... Values>
  void run(const char* sql, const Values&... values) {
    query(sql, values...).next();
  }

  [[nodiscard]] std::int64_t last_inserted_key() const { return database_.getLastInsertRowid(); }
  [[nodiscard]] int changed_rows() const { return database_.getChanges(); }
  // The total length in bytes of a column's values, in the rows whose rowids the query gives. It reads only
  // the page on which each row starts, where length() would also read the overflow pages of a long text.
  std::size_t total_bytes(const char* table, const char* column, Rows rowids);
  void roll_back() { database_.tryExec("ROLLBACK"); }
  // Whether to wait a while for another program's lock.
  void set_waits_for_locks(bool waits);

 private:
  static void bind(SQLite::Statement& statement, int index, std::int64_t value) {
    statement.bind(index, value);
  }
  static void bind(SQLite::Statement& statement, int index, const std::string& value) {
    statement.bind(index, value);
  }
  static void bind(SQLite::Statement& statement, int index, Real real) { statement.bind(index, real.value); }
  static void bind(SQLite::Statement& statement, int index, Blob value) {
    statement.bind(index, value.bytes.data(), static_cast<int>(value.bytes.size()));
  }

  void migrate();
  void watch_for_power_cuts(bool syncs_each_commit);

  SQLite::Database database_;
  bool writes_ = false;
  std::map<std::string_view, SQLite::Statement> statements_;
};

// Throws storage_failed if a newer Glovebox wrote the database.
int format_of(SQLite::Database& database);
// Makes the next gateway end the unfinished turns. Use it where the data may lack their latest actions, which
// resuming would repeat.
void forbid_resuming(SQLite::Database& database);

}  // namespace glovebox::gateway

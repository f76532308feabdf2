#pragma once

#include <array>
#include <memory>
#include <span>
#include <string_view>
#include <variant>

#include "glovebox/base/error.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// One statement, in the words of each database. Most need only one wording. Values are always bound, as `?`
// or
// `?1`.
struct Sql {
  Sql(const char* both) : sqlite(both), postgres(both) {}  // NOLINT(google-explicit-constructor)
  Sql(const char* for_sqlite, const char* for_postgres) : sqlite(for_sqlite), postgres(for_postgres) {}

  const char* sqlite;
  const char* postgres;
};

// A lock or a check that only matters between replicas. SQLite skips it.
inline Sql among_replicas(const char* statement) {
  return {nullptr, statement};
}

// Binds as a floating-point number.
struct Real {
  double value;
};

// Binds as bytes, where a string binds as text.
struct Blob {
  std::string_view bytes;
};

using SqlValue = std::variant<std::monostate, std::int64_t, Real, const std::string*, Blob>;

template <typename Value>
SqlValue sql_value(const Value& value) {
  if constexpr (std::is_same_v<Value, std::string>) {
    return &value;
  } else {
    return value;
  }
}

// What a database refused. An outage fails every statement, and not only this one.
class SqlFailure : public Error {
 public:
  SqlFailure(const Error& error, bool outage) : Error(error), is_outage(outage) {}

  bool is_outage;
};

// An outage after which the same statement may be tried again.
inline SqlFailure passing_outage(const std::string& cause) {
  constexpr double kRetryAfterSeconds = 5;
  return {Error(ErrorCode::kStorageFailed, cause, kRetryAfterSeconds), true};
}

// For a numbered commit of a session that has come before. It never leaves the store.
inline Error already_committed() {
  return {ErrorCode::kProtocol, "The commit was made before."};
}

// The rows of a query. NULL reads as 0 or as empty text.
class Rows {
 public:
  class Cursor {
   public:
    virtual ~Cursor() = default;
    virtual bool next() = 0;
    [[nodiscard]] virtual bool is_null(int column) const = 0;
    [[nodiscard]] virtual std::int64_t integer(int column) const = 0;
    [[nodiscard]] virtual double real(int column) const = 0;
    [[nodiscard]] virtual std::string text(int column) const = 0;
  };

  explicit Rows(std::unique_ptr<Cursor> cursor) : cursor_(std::move(cursor)) {}

  bool next() { return cursor_->next(); }
  [[nodiscard]] bool is_null(int column) const { return cursor_->is_null(column); }
  [[nodiscard]] std::int64_t integer(int column) const { return cursor_->integer(column); }
  [[nodiscard]] double real(int column) const { return cursor_->real(column); }
  [[nodiscard]] std::string text(int column) const { return cursor_->text(column); }

 private:
  std::unique_ptr<Cursor> cursor_;
};

// An open database, for one thread at a time. Each statement is prepared once. Failures are SqlFailures.
class Connection {
 public:
  // kSharedWrite holds several jobs. It waits only briefly for a lock, as they can be run one by one instead.
  enum class Transaction : std::uint8_t { kRead, kWrite, kSharedWrite };

  virtual ~Connection() = default;

  template <typename... Values>
  Rows query(Sql sql, const Values&... values) {
    return query_with(sql, std::array<SqlValue, sizeof...(Values)>{sql_value(values)...});
  }
  // It need not wait for the database, so its failure may be thrown by the next query or by the commit.
  template <typename... Values>
  void run(Sql sql, const Values&... values) {
    run_with(sql, std::array<SqlValue, sizeof...(Values)>{sql_value(values)...});
  }
  // For a query that gives one number. It is 0 if there is no row.
  template <typename... Values>
  std::int64_t number(Sql sql, const Values&... values) {
    Rows rows = query(sql, values...);
    return rows.next() ? rows.integer(0) : 0;
  }
  // Keeps other replicas from the same name until the transaction ends.
  void lock(const std::string& name) {
    run(among_replicas("SELECT pg_advisory_xact_lock(hashtextextended(?, 0))"), name);
  }

  virtual Rows query_with(Sql sql, std::span<const SqlValue> values) = 0;
  virtual void run_with(Sql sql, std::span<const SqlValue> values) = 0;
  virtual void begin(Transaction kind) = 0;
  virtual void commit() = 0;
  virtual void roll_back() noexcept = 0;

  // The sum of the lengths of a session's journal entries, without reading them.
  virtual std::size_t journal_bytes(SessionKey session) = 0;
  // Whether it has the table staged_events.
  [[nodiscard]] virtual bool stages_events() const { return false; }
  // Whether the open transaction is a kSharedWrite. It is false where events are not staged.
  [[nodiscard]] virtual bool shares_commit() const { return false; }
  // Whether to wait a while for another program's lock.
  virtual void set_waits_for_locks(bool /*waits*/) {}
  // These two move a write-ahead log of our own into the database. The second is false if it must be tried
  // again.
  virtual void checkpoint() {}
  virtual bool empty_log() { return true; }
};

}  // namespace glovebox::gateway

#include "stores.hpp"

#define USAGE_IN_FILTER " FROM usage WHERE ? IN ('', key_id) AND ? IN ('', subject) AND day BETWEEN ? AND ? "

namespace glovebox::gateway {
namespace {

void add_usage_row(Connection& db, const UsageRow& row) {
  const Usage& usage = row.usage;
  db.run(
      "INSERT INTO usage VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) "
      "ON CONFLICT DO UPDATE SET "
      "model_calls = model_calls + ?5, input_tokens = input_tokens + ?6, output_tokens = output_tokens + ?7, "
      "cache_read_tokens = cache_read_tokens + ?8, cache_write_tokens = cache_write_tokens + ?9, "
      "cost_usd = cost_usd + ?10, unconfirmed_tokens = unconfirmed_tokens + ?11, "
      "unconfirmed_usd = unconfirmed_usd + ?12",
      row.line.day, row.line.caller.key_id, row.line.caller.subject, row.line.model, usage.model_calls,
      usage.input_tokens, usage.output_tokens, usage.cache_read_tokens, usage.cache_write_tokens,
      Real{usage.cost_usd}, row.unconfirmed.tokens, Real{row.unconfirmed.usd});
}

// Reads the amounts from the first eight columns.
UsageRow amounts_in(const Rows& rows) {
  return {.usage = {rows.integer(0), rows.integer(1), rows.integer(2), rows.integer(3), rows.integer(4),
                    rows.real(5)},
          .unconfirmed = {rows.integer(6), rows.real(7)}};
}

UsageLine line_in(const Rows& rows, int first) {
  return {rows.text(first), {rows.text(first + 1), rows.text(first + 2)}, rows.text(first + 3)};
}

class SqliteUsageStore final : public UsageStore {
 public:
  explicit SqliteUsageStore(Database& database) : database_(database) {}

  Task<std::int64_t> reserve(UsageLine line, Spend most) override {
    return database_.write([line = std::move(line), most](Connection& db) {
      db.run("INSERT INTO reservations VALUES (NULL, ?, ?, ?, ?, ?, ?)", line.day, line.caller.key_id,
             line.caller.subject, line.model, most.tokens, Real{most.usd});
      return db.last_inserted_key();
    });
  }

  void settle(std::int64_t reservation, UsageRow row) override {
    const Database::Job job = [reservation, row = std::move(row)](Connection& db) {
      db.run("DELETE FROM reservations WHERE key = ?", reservation);
      if (row.usage != Usage() || row.unconfirmed.tokens > 0) add_usage_row(db, row);
    };
    // Each follows a reservation that was written, so these cannot pile up.
    database_.write_later(job, true);
  }

  Task<> settle_leftovers() override {
    return database_.write([](Connection& db) {
      for (Rows rows = db.query("SELECT tokens, usd, day, key_id, subject, model FROM reservations");
           rows.next();)
        add_usage_row(db, {.line = line_in(rows, 2), .unconfirmed = {rows.integer(0), rows.real(1)}});
      db.run("DELETE FROM reservations");
    });
  }

  Task<std::vector<UsageRow>> list(UsageFilter filter, std::int64_t before, int limit) override {
    return database_.read([=](Connection& db) {
      std::vector<UsageRow> found;
      Rows rows = db.query(
          "SELECT model_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, "
          "unconfirmed_tokens, unconfirmed_usd, rowid, day, key_id, subject, model" USAGE_IN_FILTER
          "AND rowid < ? ORDER BY rowid DESC LIMIT ?",
          filter.key_id, filter.subject, filter.first_day, filter.last_day, before, limit);
      while (rows.next()) {
        found.push_back(amounts_in(rows));
        found.back().key = rows.integer(8);
        found.back().line = line_in(rows, 9);
      }
      return found;
    });
  }

  Task<UsageRow> total(UsageFilter filter) override {
    return database_.read([filter = std::move(filter)](Connection& db) {
      Rows rows = db.query(
          "SELECT sum(model_calls), sum(input_tokens), sum(output_tokens), sum(cache_read_tokens), "
          "sum(cache_write_tokens), sum(cost_usd), sum(unconfirmed_tokens), "
          "sum(unconfirmed_usd)" USAGE_IN_FILTER,
          filter.key_id, filter.subject, filter.first_day, filter.last_day);
      return rows.next() ? amounts_in(rows) : UsageRow();
    });
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<UsageStore> make_sqlite_usage_store(Database& database) {
  return std::make_unique<SqliteUsageStore>(database);
}

}  // namespace glovebox::gateway

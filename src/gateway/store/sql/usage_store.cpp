#include "stores.hpp"

#define USAGE_IN_FILTER " FROM usage WHERE ? IN ('', key_id) AND ? IN ('', subject) AND day BETWEEN ? AND ? "

namespace glovebox::gateway {
namespace {

void add_usage_row(Connection& db, const UsageRow& row) {
  const Usage& usage = row.usage;
  db.run(
      "INSERT INTO usage AS u (day, key_id, subject, model, model_calls, input_tokens, output_tokens, "
      "cache_read_tokens, cache_write_tokens, cost_usd, unconfirmed_tokens, unconfirmed_usd) "
      "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12) "
      "ON CONFLICT (day, key_id, subject, model) DO UPDATE SET model_calls = u.model_calls + ?5, "
      "input_tokens = u.input_tokens + ?6, output_tokens = u.output_tokens + ?7, "
      "cache_read_tokens = u.cache_read_tokens + ?8, cache_write_tokens = u.cache_write_tokens + ?9, "
      "cost_usd = u.cost_usd + ?10, unconfirmed_tokens = u.unconfirmed_tokens + ?11, "
      "unconfirmed_usd = u.unconfirmed_usd + ?12",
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

// One statement, so that a call which ends meanwhile is counted once.
SpendCounter spend_within(Connection& db, const UsageFilter& lines) {
  Rows rows = db.query(
      "SELECT CAST(sum(input_tokens + output_tokens + cache_read_tokens + cache_write_tokens + "
      "unconfirmed_tokens) AS BIGINT), sum(cost_usd + unconfirmed_usd), 0 AS is_held "
      "FROM usage WHERE key_id = ?1 AND ?2 IN ('', subject) AND day BETWEEN ?3 AND ?4 UNION ALL "
      "SELECT CAST(sum(tokens) AS BIGINT), sum(usd), 1 "
      "FROM reservations WHERE key_id = ?1 AND ?2 IN ('', subject) AND day BETWEEN ?3 AND ?4",
      lines.key_id, lines.subject, lines.first_day, lines.last_day);
  SpendCounter counter;
  while (rows.next())
    (rows.integer(2) == 0 ? counter.spent : counter.held) = Spend{rows.integer(0), rows.real(1)};
  return counter;
}

bool has_room(Connection& db, const SpendLimit& limit, Spend more) {
  constexpr double kRounding = 1e-9;
  const auto [spent, held] = spend_within(db, limit.lines);
  const double total = limit.is_in_dollars ? spent.usd + held.usd + more.usd
                                           : static_cast<double>(spent.tokens + held.tokens + more.tokens);
  return total <= limit.most + kRounding;
}

class SqlUsageStore final : public UsageStore {
 public:
  explicit SqlUsageStore(Database& database) : database_(database) {}

  Task<std::int64_t> reserve(UsageLine line, Spend most, std::vector<SpendLimit> limits) override {
    return database_.write([=, replica_id = database_.replica_id](Connection& db) -> std::int64_t {
      if (!limits.empty()) db.lock("spend " + line.caller.key_id);
      if (!std::ranges::all_of(limits, [&](const SpendLimit& limit) { return has_room(db, limit, most); }))
        return 0;
      return db.number({"INSERT INTO reservations VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING key",
                        "INSERT INTO reservations VALUES (DEFAULT, ?, ?, ?, ?, ?, ?, ?) RETURNING key"},
                       line.day, line.caller.key_id, line.caller.subject, line.model, most.tokens,
                       Real{most.usd}, replica_id);
    });
  }

  Task<SpendCounter> spend(UsageFilter lines) override {
    return database_.read([lines = std::move(lines)](Connection& db) { return spend_within(db, lines); });
  }

  void settle(std::int64_t reservation, UsageRow row) override {
    const Database::Job job = [reservation, row = std::move(row)](Connection& db) {
      if (db.number("DELETE FROM reservations WHERE key = ? RETURNING 1", reservation) == 0) return;
      if (row.usage != Usage() || row.unconfirmed.tokens > 0) add_usage_row(db, row);
    };
    // Each follows a reservation that was written, so these cannot pile up.
    database_.write_later(job, true);
  }

  Task<> settle_leftovers() override {
    return database_.write([](Connection& db) {
      const Sql take_leftovers(
          "DELETE FROM reservations RETURNING tokens, usd, day, key_id, subject, model",
          "DELETE FROM reservations WHERE replica NOT IN (SELECT replica_id FROM replicas) "
          "RETURNING tokens, usd, day, key_id, subject, model");
      for (Rows rows = db.query(take_leftovers); rows.next();)
        add_usage_row(db, {.line = line_in(rows, 2), .unconfirmed = {rows.integer(0), rows.real(1)}});
    });
  }

  Task<std::vector<UsageRow>> list(UsageFilter filter, std::int64_t before, int limit) override {
    return database_.read([=](Connection& db) {
      std::vector<UsageRow> found;
      Rows rows = db.query(
          "SELECT model_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens, cost_usd, "
          "unconfirmed_tokens, unconfirmed_usd, key, day, key_id, subject, model" USAGE_IN_FILTER
          "AND key < ? ORDER BY key DESC LIMIT ?",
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
          "SELECT CAST(sum(model_calls) AS BIGINT), CAST(sum(input_tokens) AS BIGINT), "
          "CAST(sum(output_tokens) AS BIGINT), CAST(sum(cache_read_tokens) AS BIGINT), "
          "CAST(sum(cache_write_tokens) AS BIGINT), sum(cost_usd), CAST(sum(unconfirmed_tokens) AS BIGINT), "
          "sum(unconfirmed_usd)" USAGE_IN_FILTER,
          filter.key_id, filter.subject, filter.first_day, filter.last_day);
      return rows.next() ? amounts_in(rows) : UsageRow();
    });
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<UsageStore> make_sql_usage_store(Database& database) {
  return std::make_unique<SqlUsageStore>(database);
}

}  // namespace glovebox::gateway

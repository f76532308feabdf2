#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// What a provider reported.
struct Usage {
  std::int64_t model_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t cache_read_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  double cost_usd = 0;

  Usage& operator+=(const Usage& more);
  [[nodiscard]] std::int64_t tokens() const {
    return input_tokens + output_tokens + cache_read_tokens + cache_write_tokens;
  }
  bool operator==(const Usage&) const = default;
};

void to_json(Json& json, const Usage& usage);
void from_json(const Json& json, Usage& usage);

// What counts against a budget.
struct Spend {
  std::int64_t tokens = 0;
  double usd = 0;
};

// Dollars as the API shows them, without the noise of adding doubles.
double round_usd(double usd);

struct UsageLine {
  std::string day;  // UTC, as 2030-01-31
  CallerId caller;
  std::string model;
};

struct UsageRow {
  std::int64_t key = 0;
  UsageLine line;
  Usage usage;
  Spend unconfirmed;  // what calls that were cut off may have cost beyond `usage`
};

struct UsageFilter {
  std::string key_id;  // empty for all
  std::string subject;
  std::string first_day;
  std::string last_day = "9999";
};

class UsageStore {
 public:
  explicit UsageStore(Database& database) : database_(database) {}

  // Returns the reservation's key.
  Task<std::int64_t> reserve(UsageLine line, Spend most);
  void settle(std::int64_t reservation, UsageRow row);
  // Turns the reservations that a crash left into unconfirmed usage.
  Task<> settle_leftovers();

  // Newest first, from below the key `before`.
  Task<std::vector<UsageRow>> list(UsageFilter filter, std::int64_t before, int limit);
  Task<UsageRow> total(UsageFilter filter);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

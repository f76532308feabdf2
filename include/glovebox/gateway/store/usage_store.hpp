#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/protocol/usage.hpp"

namespace glovebox::gateway {

// What counts against a budget.
struct Spend {
  std::int64_t tokens = 0;
  double usd = 0;
};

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

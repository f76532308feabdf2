#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/failure.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/protocol/usage.hpp"

namespace glovebox::gateway {

// What counts against a budget.
struct Spend {
  std::int64_t tokens = 0;
  double usd = 0;
};

// What one turn, or one caller in one day or month, has spent. Every call that it pays for shares it.
struct SpendCounter {
  Spend spent;
  Spend held;  // reserved for calls under way
};

// Usage is summed by these three.
struct UsageLine {
  std::string day;  // UTC, as 2030-01-31
  CallerId caller;
  std::string model;
};

// All that one line has used.
struct UsageRow {
  std::int64_t key = 0;
  UsageLine line;
  Usage usage;
  Spend unconfirmed;  // what calls that were cut off may have cost beyond `usage`
};

// Selects lines. An empty field matches all, and both days are included.
struct UsageFilter {
  std::string key_id;
  std::string subject;
  std::string first_day;
  std::string last_day = "9999";
};

// The most that some lines of one key may have spent and reserved.
struct SpendLimit {
  UsageFilter lines;
  bool is_in_dollars = false;  // or else in tokens
  double most = 0;
};

// What model calls have cost. A call is reserved before it is sent, so that a crash cannot lose its cost.
class UsageStore {
 public:
  virtual ~UsageStore() = default;

  // Returns the reservation's key, or 0 if it would pass one of the limits. That holds across replicas.
  virtual Task<std::int64_t> reserve(UsageLine line, Spend most, std::vector<SpendLimit> limits) = 0;
  // The filter must name a key.
  virtual Task<SpendCounter> spend(UsageFilter lines) = 0;
  // Ends the reservation, and adds the row's amounts to its line. A call that used nothing makes no line.
  // Nothing is added for a reservation that has already ended.
  virtual void settle(std::int64_t reservation, UsageRow row) = 0;
  // Turns the reservations of gateways that are gone into unconfirmed usage. With one gateway that is all of
  // them, so call it only at the start.
  virtual Task<> settle_leftovers() = 0;

  virtual Task<std::vector<UsageRow>> list(UsageFilter filter, std::int64_t before, int limit) = 0;
  virtual Task<UsageRow> total(UsageFilter filter) = 0;
};

}  // namespace glovebox::gateway

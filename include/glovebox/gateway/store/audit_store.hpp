#pragma once

#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/store/database.hpp"

namespace glovebox::gateway {

struct AuditRow {
  std::int64_t key = 0;
  Json entry;
};

// Keeps the latest entries of each kind, so that a flood of one kind cannot push out the others.
class AuditStore {
 public:
  AuditStore(Database& database, int most_of_a_kind) : database_(database), most_of_a_kind_(most_of_a_kind) {}

  void add(std::string kind, const Json& entry);
  // Newest first, from below the key `before`. An empty kind is all kinds.
  Task<std::vector<AuditRow>> list(std::string kind, std::int64_t before, int limit);

 private:
  Database& database_;
  int most_of_a_kind_;
};

}  // namespace glovebox::gateway

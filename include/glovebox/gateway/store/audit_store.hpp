#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// One entry of the audit trail. A later entry has a higher key.
struct AuditRow {
  std::int64_t key = 0;
  Json entry;
};

// Keeps the latest entries of each kind, so that a flood of one kind cannot push out the others.
class AuditStore {
 public:
  virtual ~AuditStore() = default;

  // Drops the oldest entries of this kind beyond `most_of_a_kind`.
  virtual void add(std::string kind, const Json& entry, int most_of_a_kind) = 0;
  // An empty kind means all kinds.
  virtual Task<std::vector<AuditRow>> list(std::string kind, std::int64_t before, int limit) = 0;
};

}  // namespace glovebox::gateway

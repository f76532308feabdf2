#pragma once

#include <string>
#include <vector>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

struct ProfileRecord {
  std::int64_t key = 0;
  std::string subject;
  std::string name;
  std::int64_t created_ms = 0;
  std::int64_t updated_ms = 0;
};

// Saved logins. Sessions make and fill them; see SessionStore.
class ProfileStore {
 public:
  explicit ProfileStore(Database& database) : database_(database) {}

  // Those that the caller sees, newest first, from below the key `before`.
  Task<std::vector<ProfileRecord>> list(CallerId caller, std::int64_t before, int limit);
  // False if there is none.
  Task<bool> erase(CallerId owner, std::string name);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A saved login, without its cookies.
struct ProfileRecord {
  std::int64_t key = 0;
  std::string subject;
  std::string name;
  std::int64_t created_ms = 0;
  std::int64_t updated_ms = 0;
};

// Saved logins. SessionStore::create() makes one, and SessionStore::commit() fills it.
class ProfileStore {
 public:
  virtual ~ProfileStore() = default;

  // Those that the caller sees.
  virtual Task<std::vector<ProfileRecord>> list(CallerId caller, std::int64_t before, int limit) = 0;
  // Erases and purges it. The sessions that used it cannot bring it back. False if there is none.
  virtual Task<bool> erase(CallerId owner, std::string name) = 0;
};

}  // namespace glovebox::gateway

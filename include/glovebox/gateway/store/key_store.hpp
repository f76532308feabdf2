#pragma once

#include <string>
#include <vector>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/store/database.hpp"

namespace glovebox::gateway {

struct KeyRecord {
  std::int64_t number = 0;  // rises with each key that is made
  std::string key_id;
  Json terms;
  std::int64_t created_ms = 0;
  std::string hash;
  std::string previous_hash;  // of the secret before the latest rotation
  std::int64_t previous_until_ms = 0;
};

class KeyStore {
 public:
  explicit KeyStore(Database& database) : database_(database) {}

  Task<std::vector<KeyRecord>> load();
  // Returns its number.
  Task<std::int64_t> add(KeyRecord key);
  // Makes the present hash the previous one.
  Task<> rotate(std::string key_id, std::string hash, std::int64_t previous_until_ms);
  Task<> erase(std::string key_id);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

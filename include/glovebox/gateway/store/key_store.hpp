#pragma once

#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::gateway {

// An API key. It holds hashes of the key's secrets, and never a secret.
struct KeyRecord {
  std::int64_t number = 0;  // rises with each key that is made
  std::string key_id;
  Json terms;
  std::int64_t created_ms = 0;
  std::string hash;
  std::string previous_hash;  // of the secret before the latest rotation
  std::int64_t previous_until_ms = 0;
};

// Every key but the owner's, which comes from the gateway's secrets.
class KeyStore {
 public:
  virtual ~KeyStore() = default;

  virtual Task<std::vector<KeyRecord>> load() = 0;
  // Returns the key's number, which is never used again.
  virtual Task<std::int64_t> add(KeyRecord key) = 0;
  // Makes the present hash the previous one. Like erase(), it does nothing for an unknown key.
  virtual Task<> rotate(std::string key_id, std::string hash, std::int64_t previous_until_ms) = 0;
  virtual Task<> erase(std::string key_id) = 0;
};

}  // namespace glovebox::gateway

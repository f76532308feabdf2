#pragma once

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/access/grants.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::gateway {

inline constexpr std::int64_t kNoExpiry = std::numeric_limits<std::int64_t>::max();
inline constexpr std::string_view kOwnerKeyId = "owner";

// What a key is made with. None of it ever changes.
struct KeyTerms {
  std::string name;
  Grants grants;
  std::int64_t expires_ms = kNoExpiry;
  std::optional<std::vector<std::string>> allowed_domains;
  std::optional<std::vector<std::string>> allowed_models;
  Confirm confirm = Confirm::kNone;
  std::string tier;

  // The field in which these allow more than `other` does, if there is one.
  [[nodiscard]] std::optional<std::string> wider_than(const KeyTerms& other) const;
};

// The form that is stored, and that the API shows.
void to_json(Json& json, const KeyTerms& terms);
void from_json(const Json& json, KeyTerms& terms);

// An API key in memory, with hashes in place of its secrets. The KeyRing changes it in place, so a request
// that holds it sees a rotation or a revocation at once.
struct Key {
  std::string key_id;
  KeyTerms terms;
  std::int64_t number = 0;
  std::int64_t created_ms = 0;
  std::string hash;
  std::string previous_hash;
  std::int64_t previous_until_ms = 0;
  bool revoked = false;
  int token_generation = 0;  // rises when the secret that signs tokens changes
  Signal changed;            // it was rotated or revoked, or its tokens were ended
};

}  // namespace glovebox::gateway

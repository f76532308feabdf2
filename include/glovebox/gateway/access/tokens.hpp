#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/access/grants.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// What a token says of its bearer. The key's own terms still bound it.
struct TokenClaims {
  CallerId caller;
  Grants grants;
  std::string tier;
  std::int64_t expires_ms = 0;
};

// JWTs for a key's end users: always HS256, for the audience "glovebox", and with an expiry.
class Tokens {
 public:
  explicit Tokens(std::string jwt_secret) : secret_(std::move(jwt_secret)) {}

  [[nodiscard]] std::string issue(const TokenClaims& claims) const;
  // Nothing unless this secret signed it. It does not check the expiry, which is left to Caller.
  [[nodiscard]] std::optional<TokenClaims> read(const std::string& token) const;

 private:
  std::string secret_;
};

}  // namespace glovebox::gateway

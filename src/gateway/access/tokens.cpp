#include "glovebox/gateway/access/tokens.hpp"

#include <jwt/jwt.hpp>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/time.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {
namespace {

constexpr const char* kAudience = "glovebox";
constexpr std::string_view kHeader = "eyJhbGciOiJIUzI1NiIsInR5cCI6IkpXVCJ9.";  // {"alg":"HS256","typ":"JWT"}

// The library parses a token before it checks the signature, and does not compare in constant time.
bool is_signed_with(const std::string& token, const std::string& secret) {
  const std::size_t dot = token.rfind('.');
  if (!token.starts_with(kHeader) || dot < kHeader.size()) return false;
  const std::string code = jwt::HMACSign<jwt::algo::HS256>::sign(secret, token.substr(0, dot)).first;
  std::string expected = jwt::base64_encode(code.data(), code.size());
  expected.resize(jwt::base64_uri_encode(expected.data(), expected.size()));
  return !code.empty() && secrets_equal(expected, std::string_view(token).substr(dot + 1));
}

}  // namespace

std::string Tokens::issue(const TokenClaims& claims) const {
  jwt::jwt_object token{jwt::params::algorithm("HS256"), jwt::params::secret(secret_)};
  token.add_claim("aud", kAudience)
      .add_claim("sub", claims.caller.subject)
      .add_claim("key_id", claims.caller.key_id)
      .add_claim("grants", claims.grants.names())
      .add_claim("tier", claims.tier)
      .add_claim("jti", new_id("tok"))
      .add_claim("iat", now_ms() / 1000)
      .add_claim("exp", claims.expires_ms / 1000);
  return token.signature();
}

std::optional<TokenClaims> Tokens::read(const std::string& token) const {
  if (!is_signed_with(token, secret_)) return std::nullopt;
  try {
    const jwt::jwt_object decoded =
        jwt::decode(token, jwt::params::algorithms({"HS256"}), jwt::params::verify(false));
    const Json& claims = decoded.payload().create_json_obj();
    const std::int64_t expiry = integer_member(claims, "exp");
    const CallerId caller{string_member(claims, "key_id"), string_member(claims, "sub")};
    constexpr std::int64_t kYear10000 = 253402300800;
    if (member(claims, "aud") != kAudience || caller.subject.empty() || expiry <= 0 || expiry >= kYear10000)
      return std::nullopt;
    return TokenClaims{caller, Grants(member(claims, "grants").get<std::vector<std::string>>()),
                       string_member(claims, "tier"), expiry * 1000};
  } catch (const std::exception&) {
    return std::nullopt;
  }
}

}  // namespace glovebox::gateway

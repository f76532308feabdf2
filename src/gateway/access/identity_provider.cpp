#include "glovebox/gateway/access/identity_provider.hpp"

#include <fmt/format.h>
#include <openssl/core_names.h>
#include <openssl/param_build.h>
#include <openssl/pem.h>
#include <spdlog/spdlog.h>

#include <jwt/jwt.hpp>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kKeysLife = std::chrono::minutes(10);
constexpr auto kPauseBetweenFetches = std::chrono::seconds(3);
constexpr auto kProviderLimit = std::chrono::seconds(5);
constexpr std::size_t kMaxProviderAnswerBytes = std::size_t{256} * 1024;
constexpr std::size_t kMaxSubjectBytes = 255;
constexpr std::int64_t kClockSkewSeconds = 60;
constexpr int kMostRedeeming = 16;

template <typename Type, auto kFree>
using Owned = std::unique_ptr<Type, std::integral_constant<decltype(kFree), kFree>>;

std::string from_base64url(std::string_view text) {
  return from_base64(replace_all(replace_all(text, "-", "+"), "_", "/"));
}

// Part 0 is the header, and 1 the claims. Null for what is no JWT. The library's own parser has no limit of
// depth.
Json part_of_token(const std::string& token, std::size_t part) {
  const std::vector<std::string_view> parts = split(token, '.');
  try {
    return parts.size() == 3 && token.starts_with("ey") ? parse_json(from_base64url(parts[part])) : Json();
  } catch (const Error&) {
    return {};
  }
}

// Empty for a key of another kind.
std::string pem_of(const Json& jwk) {
  const bool is_rsa = member(jwk, "kty") == "RSA";
  const auto number = [&jwk](const char* name) {
    const std::string bytes = from_base64url(string_member(jwk, name));
    const std::vector<unsigned char> digits(bytes.begin(), bytes.end());
    return Owned<BIGNUM, BN_free>(BN_bin2bn(digits.data(), static_cast<int>(digits.size()), nullptr));
  };
  const auto modulus = number("n");
  const auto exponent = number("e");
  const std::string curve = string_member(jwk, "crv");
  const std::string point =
      "\x04" + from_base64url(string_member(jwk, "x")) + from_base64url(string_member(jwk, "y"));
  const Owned<OSSL_PARAM_BLD, OSSL_PARAM_BLD_free> builder(OSSL_PARAM_BLD_new());
  if (is_rsa) {
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
  } else {
    OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME, curve.c_str(), 0);
    OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(), point.size());
  }
  const Owned<OSSL_PARAM, OSSL_PARAM_free> parameters(OSSL_PARAM_BLD_to_param(builder.get()));
  const Owned<EVP_PKEY_CTX, EVP_PKEY_CTX_free> context(
      EVP_PKEY_CTX_new_from_name(nullptr, is_rsa ? "RSA" : "EC", nullptr));
  EVP_PKEY* made = nullptr;
  if (EVP_PKEY_fromdata_init(context.get()) != 1 ||
      EVP_PKEY_fromdata(context.get(), &made, EVP_PKEY_PUBLIC_KEY, parameters.get()) != 1)
    return "";
  const Owned<EVP_PKEY, EVP_PKEY_free> key(made);
  const Owned<BIO, BIO_free> text(BIO_new(BIO_s_mem()));
  PEM_write_bio_PUBKEY(text.get(), key.get());
  std::string pem(BIO_ctrl_pending(text.get()), '\0');
  BIO_read(text.get(), pem.data(), static_cast<int>(pem.size()));
  return pem;
}

bool has_signature_of(const std::string& token, const std::string& algorithm, const std::string& pem) {
  try {
    // It checks the signature, "exp" and "nbf".
    jwt::decode(token, jwt::params::algorithms({algorithm}), jwt::params::secret(pem),
                jwt::params::verify(true), jwt::params::leeway(kClockSkewSeconds));
    return true;
  } catch (const std::exception&) {
    return false;
  }
}

Error refused_token(const std::string& cause) {
  return {ErrorCode::kUnauthenticated, "The company's token was refused: " + cause};
}

}  // namespace

bool IdentityProvider::is_concerned_with(const std::string& credential) const {
  return is_set() && member(part_of_token(credential, 1), "iss").is_string();
}

Task<Json> IdentityProvider::ask(net::HttpCall call) {
  const std::string url = call.url;
  if (config_.issuer.starts_with("https://") && !url.starts_with("https://"))
    throw Error(ErrorCode::kIoError, "The provider names an address without https: " + quote(url) + ".");
  call.idle_limit = kProviderLimit;
  try {
    const auto answer = co_await send_(std::move(call));
    const std::string body = co_await answer->read_all(kMaxProviderAnswerBytes);
    co_return parse_json(body);
  } catch (const Error& failure) {
    throw Error(ErrorCode::kIoError, fmt::format("{} gave no usable answer: {}", quote(url), failure.what()));
  }
}

Task<std::size_t> IdentityProvider::fetch_keys() {
  const std::string root = config_.issuer.ends_with('/') ? config_.issuer : config_.issuer + "/";
  net::HttpCall call{.url = root + ".well-known/openid-configuration"};
  Json discovery = co_await ask(call);
  if (member(discovery, "issuer") != config_.issuer) {
    throw Error(ErrorCode::kIoError,
                fmt::format("The provider calls itself {}. Set [oidc] issuer to exactly that.",
                            quote(string_member(discovery, "issuer"))));
  }
  call.url = string_member(discovery, "jwks_uri");
  const Json published = co_await ask(call);
  std::vector<SigningKey> keys;
  for (const Json& jwk : member(published, "keys")) {
    SigningKey key{string_member(jwk, "kid"), member(jwk, "kty") == "RSA" ? "RS" : "ES", pem_of(jwk)};
    if (!key.pem.empty() && member(jwk, "use") != "enc") keys.push_back(std::move(key));
  }
  if (keys.empty())
    throw Error(ErrorCode::kIoError, "The provider publishes no RSA or elliptic-curve key for signatures.");
  discovery_ = std::move(discovery);
  keys_ = std::move(keys);
  fetched_ = Clock::now();
  co_return keys_.size();
}

// The keys that it has stay in use while the provider is away.
Task<> IdentityProvider::refresh() {
  const auto locked = co_await fetching_.lock();
  if (Clock::now() < next_fetch_) co_return;
  try {
    co_await fetch_keys();
    last_failure_.clear();
  } catch (const Error& failure) {
    if (std::exchange(last_failure_, failure.message()) != failure.message())
      spdlog::warn("[oidc]: {}", failure.what());
    fetched_ = Clock::now() - kKeysLife + std::chrono::minutes(1);
  }
  next_fetch_ = after(kPauseBetweenFetches);
}

Task<> IdentityProvider::prepare_for(std::string credential) {
  if (member(part_of_token(credential, 1), "iss") != config_.issuer) co_return;
  const std::string key_id = string_member(part_of_token(credential, 0), "kid");
  const bool is_known =
      key_id.empty() ? !keys_.empty() : std::ranges::count(keys_, key_id, &SigningKey::key_id) > 0;
  if (!is_known || Clock::now() - fetched_ > kKeysLife) co_await refresh();
}

IdentityProvider::User IdentityProvider::verify(const std::string& token) const {
  const Json header = part_of_token(token, 0);
  const Json claims = part_of_token(token, 1);
  if (member(claims, "iss") != config_.issuer) throw refused_token("its issuer is not [oidc] issuer.");
  if (keys_.empty())
    throw Error(ErrorCode::kNoCapacity,
                "The gateway cannot get the keys of [oidc] issuer. Its log has the cause.");
  constexpr double kYear10000 = 253402300800;
  const Json& expiry = member(claims, "exp");
  if (!expiry.is_number() || expiry.get<double>() >= kYear10000 ||
      expiry.get<double>() * 1000 <= static_cast<double>(now_ms()))
    throw refused_token("it has expired, or has no expiry. Sign in again.");
  const std::string algorithm = string_member(header, "alg");
  const std::string key_id = string_member(header, "kid");
  const auto signs_it = [&](const SigningKey& key) {
    return algorithm.starts_with(key.algorithm_family) && (key_id.empty() || key.key_id == key_id) &&
           has_signature_of(token, algorithm, key.pem);
  };
  if (std::ranges::none_of(keys_, signs_it))
    throw refused_token(
        "it is not valid yet, or no key of the provider has signed it with RS256, ES256 or their longer "
        "kinds.");
  const Json& named = member(claims, "aud");
  const Json audiences = named.is_array() ? named : Json::array({named});
  if (std::find(audiences.begin(), audiences.end(), config_.audience) == audiences.end())
    throw refused_token(fmt::format("it is for {}, and [oidc] audience is {}.", clip(to_text(named), 200),
                                    quote(config_.audience)));
  const std::string subject = string_member(claims, "sub");
  const auto is_control = [](unsigned char byte) { return byte < 0x20; };
  if (subject.empty() || subject.size() > kMaxSubjectBytes || std::ranges::any_of(subject, is_control))
    throw refused_token(R"(it names no user in "sub".)");
  return {subject, static_cast<std::int64_t>(expiry.get<double>() * 1000)};
}

Task<std::string> IdentityProvider::authorization_endpoint() {
  if (discovery_.is_null()) co_await refresh();
  if (discovery_.is_null())
    throw Error(ErrorCode::kNoCapacity, "The gateway cannot reach [oidc] issuer. Its log has the cause.");
  co_return string_member(discovery_, "authorization_endpoint");
}

Task<std::string> IdentityProvider::redeem(std::string code, std::string verifier, std::string redirect_uri) {
  const OnExit over([this] { --redeeming_; });
  if (++redeeming_ > kMostRedeeming)
    throw Error(ErrorCode::kRateLimited, "Too many are signing in at once. Try again.");
  co_await authorization_endpoint();
  net::HttpCall call{
      .method = "POST",
      .url = string_member(discovery_, "token_endpoint"),
      .body =
          fmt::format("grant_type=authorization_code&client_id={}&code={}&code_verifier={}&redirect_uri={}",
                      percent_encode(config_.client_id), percent_encode(code), percent_encode(verifier),
                      percent_encode(redirect_uri))};
  call.headers.add("Content-Type", "application/x-www-form-urlencoded");
  Json answer;
  try {
    answer = co_await ask(std::move(call));
  } catch (const Error& failure) {
    spdlog::warn("[oidc]: {}", failure.what());
  }
  const std::string token = string_member(answer, "access_token");
  if (token.empty())
    throw Error(ErrorCode::kUnauthenticated,
                fmt::format("The provider did not take the code ({}). Sign in again.",
                            quote(string_member(answer, "error"), 60)));
  if (!is_concerned_with(token))
    throw refused_token("it is no JWT. Have the provider issue JWT access tokens for [oidc] audience.");
  co_return token;
}

}  // namespace glovebox::gateway

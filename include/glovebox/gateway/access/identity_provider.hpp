#pragma once

#include <map>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The provider of [oidc]. Its signing keys are fetched when a token needs them, and again once they are old.
class IdentityProvider {
 public:
  using Send = std::function<Task<std::unique_ptr<net::HttpStream>>(net::HttpCall)>;

  struct User {
    std::string subject;
    std::int64_t expires_ms = 0;
  };

  IdentityProvider(const OidcConfig& config, Send send) : config_(config), send_(std::move(send)) {}

  [[nodiscard]] bool is_set() const { return !config_.issuer.empty(); }
  // Whether the credential is a JWT that names an issuer, as the gateway's own tokens do not.
  [[nodiscard]] bool is_concerned_with(const std::string& credential) const;
  // Fetches the keys if the credential needs that, but at most every few seconds. It never throws.
  Task<> prepare_for(std::string credential);
  // Throws unauthenticated, with the cause.
  [[nodiscard]] User verify(const std::string& token) const;

  // Gives their number. Throws io_error, with the cause.
  Task<std::size_t> fetch_keys();
  // Throws no_capacity if the provider has never been reached.
  Task<std::string> authorization_endpoint();
  // For the console. Throws unauthenticated if the provider refuses the code.
  Task<std::string> redeem(std::string code, std::string verifier, std::string redirect_uri);

 private:
  struct SigningKey {
    std::string key_id;
    std::string algorithm_family;  // "RS" or "ES"
    std::string pem;
  };

  Task<Json> ask(net::HttpCall call);
  Task<> refresh();

  const OidcConfig& config_;
  Send send_;
  Json discovery_;
  std::vector<SigningKey> keys_;
  std::string last_failure_;
  Deadline fetched_;
  Deadline next_fetch_;
  Mutex fetching_;
  int redeeming_ = 0;
};

}  // namespace glovebox::gateway

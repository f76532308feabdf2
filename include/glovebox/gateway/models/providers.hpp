#pragma once

#include <functional>
#include <memory>
#include <string>

#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/gateway/models/dialect.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The config's providers, and the only holder of their keys. A key goes only to its own provider's url.
class Providers {
 public:
  // Gives a call the proxy and the CA of the operator's network.
  using Router = std::function<void(net::HttpCall&)>;

  Providers(net::HttpClient& http, const Config& config, Router route, ProviderSecrets secrets)
      : http_(http), config_(config), route_(std::move(route)), secrets_(std::move(secrets)) {}

  void replace_secrets(ProviderSecrets secrets) { secrets_ = std::move(secrets); }

  // Whether it has a key, or may well need none.
  [[nodiscard]] bool is_usable(const std::string& provider) const;
  // Its key and the secrets in its headers.
  [[nodiscard]] std::vector<std::string> secrets_of(const std::string& provider) const;
  [[nodiscard]] const Dialect& dialect_of(const std::string& provider) const;

  // The request, with the provider's url, key and headers.
  [[nodiscard]] net::HttpCall call_to(const std::string& provider, ProviderRequest request) const;
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call) { return http_.send(std::move(call)); }

 private:
  net::HttpClient& http_;
  const Config& config_;
  Router route_;
  ProviderSecrets secrets_;
};

}  // namespace glovebox::gateway

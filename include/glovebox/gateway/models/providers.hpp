#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "glovebox/gateway/models/dialect.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The config's providers, and the only holder of their keys. A key goes only to its own provider's url.
class Providers {
 public:
  // Gives a call the proxy and the CA of the operator's network.
  using Router = std::function<void(net::HttpCall&)>;

  Providers(net::HttpClient& http, const Config& config, Router route,
            std::map<std::string, std::string> keys)
      : http_(http), config_(config), route_(std::move(route)), keys_(std::move(keys)) {}

  void replace_keys(std::map<std::string, std::string> keys) { keys_ = std::move(keys); }

  // Whether it has a key, or may well need none.
  [[nodiscard]] bool is_usable(const std::string& provider) const;
  // Empty if it has none.
  [[nodiscard]] std::string key_of(const std::string& provider) const;
  [[nodiscard]] const Dialect& dialect_of(const std::string& provider) const;

  // The request, with the provider's url and key.
  [[nodiscard]] net::HttpCall call_to(const std::string& provider, ProviderRequest request) const;
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call) { return http_.send(std::move(call)); }

 private:
  net::HttpClient& http_;
  const Config& config_;
  Router route_;
  std::map<std::string, std::string> keys_;
};

}  // namespace glovebox::gateway

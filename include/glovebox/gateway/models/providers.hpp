#pragma once

#include <map>
#include <memory>
#include <string>

#include "glovebox/gateway/egress/outbound.hpp"

namespace glovebox::gateway {

// The only holder of the providers' keys.
class Providers {
 public:
  Providers(net::HttpClient& http, const Config& config, const Outbound& outbound,
            std::map<std::string, std::string> keys)
      : http_(http), config_(config), outbound_(outbound), keys_(std::move(keys)) {}

  void replace_keys(std::map<std::string, std::string> keys) { keys_ = std::move(keys); }

  // Whether it has a key, or may well need none.
  [[nodiscard]] bool is_usable(const std::string& provider) const;
  // Empty if it has none.
  [[nodiscard]] std::string key_of(const std::string& provider) const;
  [[nodiscard]] bool speaks_openai(const std::string& provider) const {
    return config_.providers.at(provider).api == "openai";
  }

  // A POST with the provider's key, and no body yet.
  [[nodiscard]] net::HttpCall call_to(const std::string& provider, std::string_view path) const;
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call) { return http_.send(std::move(call)); }

 private:
  net::HttpClient& http_;
  const Config& config_;
  const Outbound& outbound_;
  std::map<std::string, std::string> keys_;
};

}  // namespace glovebox::gateway

#pragma once

#include <memory>
#include <set>
#include <string>

#include "glovebox/common/net/http_client.hpp"
#include "glovebox/common/net/http_server.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/gateway/door/tenant.hpp"

namespace glovebox::gateway {

// The request as it may be sent on. Throws not_granted for another model, more output than allowed, or
// anything that would make the provider fetch from the web.
std::string vet_model_request(std::string_view body, const std::string& model, int max_tokens);

// The only holder of the providers' keys. It adds one to a sandbox's request, and meters the reply.
class ModelProxy {
 public:
  ModelProxy(net::HttpClient& http, const Config& config, std::map<std::string, std::string> provider_keys);

  [[nodiscard]] bool has_key(const std::string& provider) const { return keys_.contains(provider); }
  Task<> serve(net::HttpExchange& exchange, std::shared_ptr<DoorTenant> tenant);

 private:
  [[nodiscard]] net::HttpCall call_for(const net::HttpHead& request, const std::string& provider) const;
  Price price_of(const std::string& model);

  net::HttpClient& http_;
  const Config& config_;
  std::map<std::string, std::string> keys_;
  std::set<std::string> unpriced_;
};

}  // namespace glovebox::gateway

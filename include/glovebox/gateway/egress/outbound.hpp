#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// The way out of the operator's network: [network]'s proxy and CA. The proxy's credentials go only to the
// proxy.
class Outbound {
 public:
  // Throws invalid_config if the CA file is not readable PEM.
  Outbound(const NetworkConfig& config, std::string proxy_credentials);

  // The proxy for this server, unless there is none or no_proxy names the server.
  [[nodiscard]] std::optional<HostPort> proxy_for(const HostPort& server,
                                                  const std::optional<IpAddress>& address) const;
  // Adds Proxy-Authorization, if the proxy has credentials.
  void sign(net::Headers& headers) const;
  void route(net::HttpCall& call) const;

  // The CA file's certificates as PEM, and nothing else that it holds. Empty if there is no file.
  [[nodiscard]] const std::string& certificates() const { return certificates_; }

 private:
  const NetworkConfig* config_;
  std::string credentials_;
  std::string certificates_;
};

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <optional>
#include <string>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::gateway {

// An HTTP proxy of the operator's. Its credentials go only to it.
struct UpstreamProxy {
  HostPort address;
  std::string name;  // of its [proxies.NAME]; empty for that of [network]
  std::string credentials;

  // For messages, such as "[network] proxy".
  [[nodiscard]] std::string setting() const;
  // Adds Proxy-Authorization, if it has credentials.
  void sign(net::Headers& headers) const;
};

// The ways out of the operator's network: [network]'s proxy and CA, and the [proxies] that sessions choose.
class Outbound {
 public:
  // The credentials are those of Secrets. Throws invalid_config if the CA file is not readable PEM.
  Outbound(const Config& config, std::map<std::string, std::string> proxy_credentials);

  // The `chosen` proxy, for every server. With none chosen, that of [network], unless no_proxy names the
  // server. Throws not_granted if the config no longer has the chosen one.
  [[nodiscard]] std::optional<UpstreamProxy> proxy_for(const std::string& chosen, const HostPort& server,
                                                       const std::optional<IpAddress>& address) const;
  void route(net::HttpCall& call) const;

  // The CA file's certificates as PEM, and nothing else that it holds. Empty if there is no file.
  [[nodiscard]] const std::string& certificates() const { return certificates_; }

 private:
  const Config* config_;
  std::map<std::string, std::string> credentials_;
  std::string certificates_;
};

}  // namespace glovebox::gateway

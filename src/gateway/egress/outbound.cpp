#include "glovebox/gateway/egress/outbound.hpp"

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/secrets.hpp"

namespace glovebox::gateway {
namespace {

// A private key in the same file must not reach a sandbox.
std::string certificates_in(const std::filesystem::path& file) {
  constexpr std::string_view kBegin = "-----BEGIN CERTIFICATE-----";
  constexpr std::string_view kEnd = "-----END CERTIFICATE-----";
  std::string certificates;
  try {
    const std::string text = read_text_file(file);
    for (auto at = text.find(kBegin); text.find(kEnd, at) != std::string::npos;
         at = text.find(kBegin, at + 1))
      certificates += text.substr(at, text.find(kEnd, at) + kEnd.size() - at) + "\n";
    if (certificates.empty()) throw invalid_request(file.string() + " holds no certificate");
  } catch (const Error& problem) {
    throw Error(ErrorCode::kInvalidConfig,
                "[network] ca_file must be a PEM file of certificates. " + problem.message());
  }
  return certificates;
}

}  // namespace

std::string UpstreamProxy::setting() const {
  return name.empty() ? "[network] proxy" : "[proxies." + name + "] proxy";
}

void UpstreamProxy::sign(net::Headers& headers) const {
  if (!credentials.empty()) headers.set("Proxy-Authorization", "Basic " + to_base64(credentials));
}

Outbound::Outbound(const Config& config, std::map<std::string, std::string> proxy_credentials)
    : config_(&config),
      credentials_(std::move(proxy_credentials)),
      certificates_(config.network.ca_file.empty() ? "" : certificates_in(config.network.ca_file)) {}

std::optional<UpstreamProxy> Outbound::proxy_for(const std::string& chosen, const HostPort& server,
                                                 const std::optional<IpAddress>& address) const {
  UpstreamProxy proxy{.name = chosen};
  if (chosen.empty()) {
    const NetworkConfig& network = config_->network;
    const bool is_exempt =
        address ? network.no_proxy.matches(server, *address) : network.no_proxy.matches(server);
    if (is_exempt || !network.proxy) return std::nullopt;
    proxy.address = *network.proxy;
  } else if (const auto named = config_->proxies.find(chosen); named != config_->proxies.end()) {
    proxy.address = named->second.address;
  } else {
    throw Error(ErrorCode::kNotGranted,
                "This session uses [proxies." + chosen +
                    "], which the gateway's config no longer has. Put it back, or start a new session.");
  }
  if (const auto given = credentials_.find(proxy_secret_name(chosen)); given != credentials_.end())
    proxy.credentials = given->second;
  return proxy;
}

void Outbound::route(net::HttpCall& call) const {
  call.ca_file = config_->network.ca_file;
  if (const auto proxy = proxy_for("", split_url(call.url).server, std::nullopt)) {
    call.proxy = proxy->address.text();
    call.proxy_credentials = proxy->credentials;
  }
}

}  // namespace glovebox::gateway

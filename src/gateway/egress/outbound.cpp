#include "glovebox/gateway/egress/outbound.hpp"

#include "glovebox/base/error.hpp"
#include "glovebox/base/text.hpp"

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

Outbound::Outbound(const NetworkConfig& config, std::string proxy_credentials)
    : config_(&config),
      credentials_(std::move(proxy_credentials)),
      certificates_(config.ca_file.empty() ? "" : certificates_in(config.ca_file)) {}

std::optional<HostPort> Outbound::proxy_for(const HostPort& server,
                                            const std::optional<IpAddress>& address) const {
  const bool is_exempt =
      address ? config_->no_proxy.matches(server, *address) : config_->no_proxy.matches(server);
  return is_exempt ? std::nullopt : config_->proxy;
}

void Outbound::sign(net::Headers& headers) const {
  if (!credentials_.empty()) headers.set("Proxy-Authorization", "Basic " + to_base64(credentials_));
}

void Outbound::route(net::HttpCall& call) const {
  call.ca_file = config_->ca_file;
  if (const auto proxy = proxy_for(split_url(call.url).server, std::nullopt)) {
    call.proxy = proxy->text();
    call.proxy_credentials = credentials_;
  }
}

}  // namespace glovebox::gateway

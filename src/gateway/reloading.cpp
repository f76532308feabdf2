#include "reloading.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

std::string names_of_changed(const Secrets& before, const Secrets& now) {
  std::vector<std::string> names;
  if (before.owner_key != now.owner_key) names.emplace_back("owner_key");
  if (before.jwt_secret != now.jwt_secret) names.emplace_back("jwt_secret");
  using Group = std::map<std::string, std::string>;
  const auto add_changed = [&names](const Group& old, const Group& fresh, const char* ending) {
    Group both = old;
    both.insert(fresh.begin(), fresh.end());
    for (const auto& [name, value] : both) {
      if (!old.contains(name) || !fresh.contains(name) || fresh.at(name) != value)
        names.push_back(name + ending);
    }
  };
  add_changed(before.proxy_credentials, now.proxy_credentials, "");
  add_changed(before.providers.keys, now.providers.keys, "_api_key");
  add_changed(before.providers.of_headers, now.providers.of_headers, "");
  return names.empty() ? "none" : fmt::format("{}", fmt::join(names, ", "));
}

}  // namespace

std::unique_ptr<net::TlsIdentity> read_tls_identity(const ServerConfig& server) {
  if (server.tls_certificate.empty()) return nullptr;
  try {
    return std::make_unique<net::TlsIdentity>(read_text_file(server.tls_certificate),
                                              read_text_file(server.tls_key));
  } catch (const Error& problem) {
    throw Error(ErrorCode::kInvalidConfig,
                fmt::format("Check [server] tls_certificate ({}) and tls_key ({}): {}",
                            server.tls_certificate.string(), server.tls_key.string(), problem.what()));
  }
}

Reloader::Reloader(Parts& parts, const Environment& environment, Secrets secrets)
    : parts_(parts), environment_(environment), secrets_(std::move(secrets)) {
  take(read_tls_identity(parts_.config.server));
}

void Reloader::reload() {
  try {
    Secrets fresh = read_secrets(parts_.config, environment_);
    if (fresh.owner_key.empty() || fresh.jwt_secret.empty())
      throw invalid_request("owner_key or jwt_secret is missing or empty. Put it back.");
    if (fresh.storage_key != secrets_.storage_key)
      throw invalid_request(
          "storage_key has changed, and only the old one opens the stored data. Put it back.");
    Outbound outbound(parts_.config, fresh.proxy_credentials);
    take(read_tls_identity(parts_.config.server));
    parts_.outbound = std::move(outbound);
    parts_.keys.replace_owner_key(fresh.owner_key);
    parts_.tokens = Tokens(fresh.jwt_secret);
    if (fresh.jwt_secret != secrets_.jwt_secret) parts_.keys.end_tokens();
    parts_.providers.replace_secrets(fresh.providers);
    const std::string changed = names_of_changed(secrets_, fresh);
    secrets_ = std::move(fresh);
    metrics::kReloadWorked.set(1);
    parts_.audit.record({.kind = audit_kind::kReloaded, .message = "Secrets that changed: " + changed});
    log_event(
        spdlog::level::info, "reloaded",
        {{"changed_secrets", changed}, {"certificate_expires", tls_ ? to_rfc3339(tls_->expires_ms()) : ""}});
  } catch (const std::exception& problem) {
    metrics::kReloadWorked.set(0);
    spdlog::error("nothing was reloaded, and the old values hold: {}", problem.what());
  }
}

void Reloader::take(std::unique_ptr<net::TlsIdentity> tls) {
  tls_ = std::move(tls);
  if (!tls_) return;
  metrics::kCertificateExpiry.set(static_cast<double>(tls_->expires_ms()) / 1000);
  if (tls_->expires_ms() < now_ms())
    spdlog::warn("the TLS certificate has expired. Renew it, and send SIGHUP.");
}

}  // namespace glovebox::gateway

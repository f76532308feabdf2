#include "glovebox/gateway/webhooks/webhook.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/egress/egress_rules.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kSecretPrefix = "whsec_";
constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kFewestSecretBytes = 24;
constexpr std::size_t kMostSecretBytes = 64;
constexpr std::size_t kMaxWebhookUrlBytes = 2000;

std::string bytes_of_secret(const std::string& secret) {
  return from_base64(std::string_view(secret).substr(std::min(secret.size(), kSecretPrefix.size())));
}

std::string secret_of_bytes(std::string_view bytes) {
  return std::string(kSecretPrefix) + to_base64(bytes);
}

}  // namespace

Webhook Webhook::parse(const Json& field) {
  const Fields fields(field, {"url", "secret"}, "webhook");
  Webhook webhook{std::string(trim(fields.required_string("url"))), fields.string("secret").value_or("")};
  fields.blame("url", [&webhook] { webhook.url = normalize_url(webhook.url); });
  const std::size_t authority = webhook.url.find("//") + 2;
  if (webhook.url.size() > kMaxWebhookUrlBytes ||
      webhook.url.find('@') < webhook.url.find_first_of("/?#", authority))
    throw fields.error("url",
                       "may have 2,000 bytes at most, and no password. The signature shows who sends.");
  const std::string bytes = bytes_of_secret(webhook.secret);
  if (fields.find("secret") != nullptr &&
      (secret_of_bytes(bytes) != webhook.secret || bytes.size() < kFewestSecretBytes ||
       bytes.size() > kMostSecretBytes))
    throw fields.error("secret",
                       "must be whsec_ and then 24 to 64 bytes in base64. Leave it out to have one made.");
  return webhook;
}

void Webhook::require_allowed(const Caller& caller, const Config& config) const {
  const EgressRules rules(config.egress, {.key_domains = caller.key->terms.allowed_domains,
                                          .private_network = caller.grants.has(Grant::kPrivateNetwork)});
  const HostPort server = split_url(url).server;
  const auto address = IpAddress::parse(server.host);
  if (const auto refusal = address ? rules.refuse_address(server, *address) : rules.refuse_name(server))
    throw Error(ErrorCode::kNotGranted, "The webhook cannot be called: " + *refusal);
}

NewDelivery Webhook::delivery(const Caller& caller, const std::string& type, Json data) const {
  const Json payload = {{"type", type}, {"timestamp", to_rfc3339(now_ms())}, {"data", std::move(data)}};
  return {caller.id(),
          {{"url", url},
           {"secret", secret},
           {"private_network", caller.grants.has(Grant::kPrivateNetwork)},
           {"payload", payload}}};
}

std::string new_webhook_secret() {
  return secret_of_bytes(random_bytes(kSecretBytes));
}

std::string webhook_secret_of(const CallerId& caller, const Sealer& sealer) {
  return secret_of_bytes(
      sealer.digest("webhook secret " + to_text(Json::array({caller.key_id, caller.subject}))));
}

std::string sign_webhook(const std::string& secret, const std::string& id, std::int64_t unix_s,
                         const std::string& body) {
  return "v1," + to_base64(hmac_sha256(bytes_of_secret(secret), fmt::format("{}.{}.{}", id, unix_s, body)));
}

}  // namespace glovebox::gateway

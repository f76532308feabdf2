#pragma once

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/config/crypto.hpp"

namespace glovebox::gateway {

inline constexpr const char* kApprovalWaiting = "approval.waiting";
inline constexpr const char* kQuestionWaiting = "question.waiting";

// Where to tell of a turn, a run or a batch, as Standard Webhooks has it.
struct Webhook {
  std::string url;
  std::string secret;  // "whsec_" and base64; empty until one is made
  std::string run_id;  // if the turn is a step of that run

  // The field "webhook" of a request. Throws invalid_request.
  static Webhook parse(const Json& field);
  // Throws not_granted if the egress rules refuse its server's name. Each delivery checks the address too.
  void require_allowed(const Caller& caller, const Config& config) const;

  [[nodiscard]] NewDelivery delivery(const Caller& caller, const std::string& type, Json data) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Webhook, url, secret, run_id)

std::string new_webhook_secret();
// For a plain intent's webhook that names none. It is derived, so none is stored.
std::string webhook_secret_of(const CallerId& caller, const Sealer& sealer);
// The value of the header webhook-signature.
std::string sign_webhook(const std::string& secret, const std::string& id, std::int64_t unix_s,
                         const std::string& body);

}  // namespace glovebox::gateway

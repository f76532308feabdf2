#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/access/identity_provider.hpp"
#include "glovebox/gateway/access/key_ring.hpp"
#include "glovebox/gateway/access/rate_windows.hpp"
#include "glovebox/gateway/access/tickets.hpp"
#include "glovebox/gateway/access/tokens.hpp"

namespace glovebox::gateway {

// Says who is calling, and holds them to their limits on requests and streams. All the checks run on the
// loop's thread with no wait between looking and counting, so they are exact.
//
// A subject with no lower limit than its key's gets no more than the key has left, so it cannot take it all.
class Gatekeeper {
 public:
  Gatekeeper(const Config& config, const KeyRing& keys, const Tokens& tokens, IdentityProvider& company,
             const Sealer& sealer)
      : config_(config), keys_(keys), tokens_(tokens), company_(company), sealer_(sealer) {}

  [[nodiscard]] IdentityProvider& company() const { return company_; }

  // Throws unauthenticated, or rate_limited if the address has failed too often.
  Caller sign_in(const std::string& credential, const std::string& address, Deadline now);
  // The same for a token, or a ticket for that session. A key is refused, as an address is not kept secret.
  Caller sign_in_by_address(const std::string& token, const std::string& session_id,
                            const std::string& address, Deadline now);
  // Throws rate_limited.
  void count_request(const Caller& caller, Deadline now);
  // The same for a request that must get through when the rate is spent. It then draws on a reserve, which is
  // as large and is shared in the same way.
  void count_urgent_request(const Caller& caller, Deadline now);
  // The stream counts for as long as the result is held. Throws quota_exceeded.
  [[nodiscard]] std::shared_ptr<void> open_stream(const Caller& caller);

 private:
  [[nodiscard]] Caller identify(const std::string& credential) const;

  const Config& config_;
  const KeyRing& keys_;
  const Tokens& tokens_;
  IdentityProvider& company_;
  const Sealer& sealer_;
  RateWindows requests_;
  RateWindows reserve_;
  RateWindows failed_sign_ins_;
  std::set<std::string> owners_networks_;
  std::shared_ptr<std::map<CallerId, int>> streams_ = std::make_shared<std::map<CallerId, int>>();
};

}  // namespace glovebox::gateway

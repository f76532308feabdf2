#pragma once

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/access/key_ring.hpp"
#include "glovebox/gateway/egress/outbound.hpp"
#include "glovebox/gateway/store/delivery_store.hpp"

namespace glovebox::gateway {

// Empties the outbox. A message is sent at least once, always with the same id. A caller's slow server holds
// up only that caller's messages.
class WebhookSender {
 public:
  WebhookSender(DeliveryStore& store, net::HttpClient& http, const Config& config, const Outbound& outbound,
                const KeyRing& keys, Audit& audit)
      : store_(store), http_(http), config_(config), outbound_(outbound), keys_(keys), audit_(audit) {}

  Task<> run(std::stop_token stop);
  // Has it look now, and not within the second.
  void wake();

 private:
  Task<> start_due(std::stop_token stop);
  Task<> deliver(Delivery delivery, std::stop_token stop);
  Task<int> post(const Delivery& delivery, std::stop_token stop);

  DeliveryStore& store_;
  net::HttpClient& http_;
  const Config& config_;
  const Outbound& outbound_;
  const KeyRing& keys_;
  Audit& audit_;
  std::multiset<CallerId> sending_;
  bool is_woken_ = false;
  Signal woken_;
};

}  // namespace glovebox::gateway

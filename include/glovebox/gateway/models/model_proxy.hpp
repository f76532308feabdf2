#pragma once

#include <memory>
#include <set>
#include <string>

#include "glovebox/gateway/access/ledger.hpp"
#include "glovebox/gateway/models/metered_call.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Vets a sandbox's request to the model, reserves its cost, sends it on, and meters the reply. Nothing is
// sent without a grant and a reservation, and the provider's key never reaches the sandbox.
class ModelProxy {
 public:
  ModelProxy(Providers& providers, const Config& config, Ledger& ledger);

  Task<> serve(net::HttpExchange& exchange, std::shared_ptr<ModelSession> session);
  // The same for the gateway's own request. It has been sent, and the provider has answered.
  Task<std::unique_ptr<MeteredCall>> begin(std::shared_ptr<ModelSession> session, ModelGrant grant,
                                           ModelRequest request, const net::Headers& headers,
                                           std::stop_token stop);

 private:
  Task<std::unique_ptr<Reservation>> reserve(ModelSession& session, const ModelGrant& grant,
                                             const ModelRequest& request, std::stop_token stop);
  void warn_if_unpriced(const ModelName& model);

  ModelClient client_;
  const Config& config_;
  Ledger& ledger_;
  std::shared_ptr<int> streams_ = std::make_shared<int>();  // for their pacers
  std::set<std::string> unpriced_;                          // the models that the log has warned of
};

}  // namespace glovebox::gateway

#pragma once

#include <memory>
#include <set>
#include <string>

#include "glovebox/gateway/access/ledger.hpp"
#include "glovebox/gateway/models/model_request.hpp"
#include "glovebox/gateway/models/model_session.hpp"
#include "glovebox/gateway/models/providers.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// Vets a sandbox's request to the model, reserves its cost, sends it on, and meters the reply.
class ModelProxy {
 public:
  ModelProxy(Providers& providers, const Config& config, Ledger& ledger);

  Task<> serve(net::HttpExchange& exchange, std::shared_ptr<ModelSession> session);

 private:
  Task<std::unique_ptr<Reservation>> reserve(ModelSession& session, const ModelGrant& grant,
                                             const ModelRequest& request, std::stop_token stop);
  // A reply that has begun, or else the provider's refusal.
  struct Answer {
    std::unique_ptr<net::HttpStream> stream;
    std::optional<OpenAiStream> translator;
    net::HttpResponse refusal;
    std::string key;  // that was sent, which a reload may since have replaced
  };

  Task<Answer> ask(const net::HttpHead& head, ModelRequest request, Reservation& reservation,
                   std::stop_token stop);
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call, const std::string& provider,
                                              Reservation& reservation);
  Price price_of(const ModelName& model);

  Providers& providers_;
  const Config& config_;
  Ledger& ledger_;
  std::set<std::string> unpriced_;
  std::map<std::string, OpenAiQuirks> quirks_;  // by model
};

}  // namespace glovebox::gateway

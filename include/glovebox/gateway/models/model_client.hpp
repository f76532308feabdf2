#pragma once

#include <map>
#include <memory>
#include <string>

#include "glovebox/gateway/access/ledger.hpp"
#include "glovebox/gateway/models/providers.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

// A reply that has begun, with its translator. If `stream` is null, the provider refused.
struct ModelAnswer {
  std::unique_ptr<net::HttpStream> stream;
  std::unique_ptr<ReplyTranslator> translator;
  net::HttpResponse refusal;         // in the Messages API's form, and free of the secrets
  std::string request_id;            // the provider's, or empty
  std::vector<std::string> secrets;  // those that were sent, which a reload may since have replaced

  // A provider that echoes one must not get it into a sandbox or a log.
  [[nodiscard]] std::string without_secrets(std::string_view text) const;
};

// Sends model calls in each provider's dialect. It remembers the quirks that refusals show, and sends a call
// again only for a new one.
class ModelClient {
 public:
  explicit ModelClient(Providers& providers) : providers_(providers) {}

  // Throws model_unavailable if no answer comes, and settles the reservation if the call cannot have cost
  // anything.
  Task<ModelAnswer> ask(ModelRequest request, const net::Headers& agent_headers, std::string cache_key,
                        Reservation& reservation, std::stop_token stop);

 private:
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call, const std::string& provider,
                                              Reservation& reservation);

  Providers& providers_;
  std::map<std::string, Quirks> quirks_;  // by model
};

}  // namespace glovebox::gateway

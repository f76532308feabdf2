#pragma once

#include <optional>
#include <string>

#include "glovebox/base/error.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/net/http.hpp"
#include "glovebox/protocol/provider_error.hpp"

namespace glovebox::agent {

// A model request that gave no usable reply.
struct ModelFailure {
  Error error;
  bool retryable = false;         // as it is
  Remedy remedy = Remedy::kNone;  // once retries are used up
  std::optional<Duration> retry_after;
};

ModelFailure failure_from_response(const net::HttpHead& head, const std::string& body);
ModelFailure failure_from_error_event(const net::HttpHead& head, const Json& error);
ModelFailure transient_failure(const std::string& cause);

// The wait before retry number `attempt`, from 1. `jitter` is a random number from 0 to 1.
Duration retry_delay(const ModelFailure& failure, int attempt, double jitter);

}  // namespace glovebox::agent

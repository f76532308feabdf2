#pragma once

#include <optional>
#include <string>

#include "glovebox/common/net/http.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/session/turn_request.hpp"

// JSON bodies and headers become structs here. Every mistake is an invalid_request that names its field.
namespace glovebox::gateway {

struct IntentRequest {
  std::optional<std::string> session_id;
  std::optional<double> wait_s;
  TurnRequest turn;
};

IntentRequest parse_intent(const Json& body, const Config& config);
SessionSettings parse_new_session(const Json& body, const Config& config);
TurnRequest parse_tool_call(const std::string& tool, const Json& arguments, const Config& config);

// `request` is all that must be the same for two requests to be one.
std::optional<Idempotency> parse_idempotency(const net::Headers& headers, const Json& request);

}  // namespace glovebox::gateway

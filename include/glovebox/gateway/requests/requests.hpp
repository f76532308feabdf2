#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/net/http.hpp"

// JSON bodies and headers become structs here. Every mistake is an invalid_request that names its field.
namespace glovebox::gateway {

// The body of /run or /stream, checked, and within what its caller may ask for.
struct IntentRequest {
  std::optional<std::string> session_id;
  std::optional<double> wait_s;
  TurnRequest turn;
};

// The fields of a session, and those of a turn that say what it is to do.
std::vector<std::string_view> session_fields();
std::vector<std::string_view> turn_fields();

// These also throw not_granted, for a field that asks for more than the caller may have.
IntentRequest parse_intent(const Json& body, const Caller& caller, const Config& config);
SessionSettings parse_new_session(const Json& body, const Caller& caller, const Config& config);
TurnRequest parse_tool_call(const std::string& tool, const Json& arguments, const Caller& caller,
                            const Config& config);

// `request` is all that must be the same for two requests to be one. It may hold secrets.
std::optional<Idempotency> parse_idempotency(const net::Headers& headers, const Json& request,
                                             const Sealer& sealer);

// A name of the caller's choosing: 1 to 255 bytes, with no control character.
std::optional<std::string> read_name(const Fields& fields, std::string_view field);
std::optional<std::vector<std::string>> read_allowed_domains(const Fields& fields);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/net/http_server.hpp"
#include "glovebox/net/proxying.hpp"
#include "glovebox/protocol/door.hpp"

// What a door in a folder and a door on the port have in common.
namespace glovebox::gateway {

inline constexpr std::size_t kMaxDoorConnections = 300;

inline std::string token_of(const net::HttpHead& request) {
  return request.bearer(net::is_proxy_request(request) ? "Proxy-Authorization" : "Authorization");
}

// In the Messages API's form, which the agent's model client reads.
inline net::HttpResponse door_error(const Error& error) {
  const int status = error.code() == ErrorCode::kModelUnavailable ? 502 : 403;
  auto response = net::HttpResponse::json(
      status, {{"type", "error"}, {"error", {{"type", "api_error"}, {"message", error.message()}}}});
  response.headers.add(door::kErrorCodeHeader, error.code_name());
  response.headers.add(door::kRefusalHeader, error.message());
  return response;
}

}  // namespace glovebox::gateway

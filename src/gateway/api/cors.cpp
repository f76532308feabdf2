#include "cors.hpp"

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// The key in the extension's manifest fixes its id.
constexpr std::string_view kExtensionOrigin = "chrome-extension://ccgppmdglgeihfhakaojkncdcpemnoog";

bool is_allowed(const std::string& origin, const ServerConfig& server) {
  return (!origin.empty() && origin == server.public_origin()) ||
         (server.allow_extension && origin == kExtensionOrigin) ||
         std::ranges::count(server.allowed_origins, origin) > 0;
}

// The console's own page, opening the live view. A page whose name was rebound to this gateway passes too,
// which is harmless, as it has no key to send.
bool is_console(const std::string& origin, const Call& call) {
  const std::string host = to_lower(call.exchange.request().headers.get("Host"));
  return call.path.ends_with("/live") && (origin == "http://" + host || origin == "https://" + host);
}

}  // namespace

bool apply_cors(Call& call, const ServerConfig& server) {
  const net::HttpHead& request = call.exchange.request();
  net::Headers& headers = call.exchange.extra_headers();
  const std::string origin = request.headers.get("Origin");
  const bool is_preflight =
      request.method == "OPTIONS" && request.headers.find("Access-Control-Request-Method");
  headers.add("Vary", "Origin");
  if (!is_allowed(origin, server)) {
    // Browsers apply no CORS to a WebSocket, and MCP asks for the same check.
    const bool is_checked =
        equals_ignoring_case(request.headers.get("Upgrade"), "websocket") || call.path == "/mcp";
    if (is_preflight || (!origin.empty() && is_checked && !is_console(origin, call)))
      throw Error(ErrorCode::kNotGranted, "The origin " + quote(origin) +
                                              " is not in [server] allowed_origins, nor that of public_url.");
    return false;
  }
  headers.add("Access-Control-Allow-Origin", origin);
  headers.add("Access-Control-Expose-Headers",
              "X-Request-Id, X-Session-Id, X-Turn-Id, Retry-After, Location, Mcp-Session-Id");
  if (is_preflight) {
    headers.add("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    headers.add("Access-Control-Allow-Headers",
                "Authorization, Content-Type, Idempotency-Key, Last-Event-ID, Mcp-Session-Id, "
                "MCP-Protocol-Version, Mcp-Method, Mcp-Name, traceparent, tracestate");
    headers.add("Access-Control-Max-Age", "600");
  }
  return is_preflight;
}

}  // namespace glovebox::gateway

#pragma once

#include <functional>

#include "glovebox/net/http_server.hpp"

// The two kinds of proxy request: CONNECT, and HTTP with a whole URL as its target.
// A connection carries one of them, so it can never be used to reach a second server.
namespace glovebox::net {

bool is_proxy_request(const HttpHead& request);

// Throws invalid_request for anything but a proxy request.
HostPort proxy_destination(const HttpHead& request);

// May edit a response's head. False drops the connection without an answer.
using ResponseFilter = std::function<bool(HttpHead& response)>;

// Sends `request` and the rest of the exchange upstream, and all that comes back to the peer.
Task<> relay_request(HttpExchange& exchange, Socket upstream, HttpHead request, ResponseFilter filter);

// The same, but sends nothing after the request's body, as an upstream proxy would take that for a second,
// unchecked request.
Task<> relay_lone_request(HttpExchange& exchange, Socket upstream, HttpHead request, ResponseFilter filter);

// Copies bytes both ways, until either side ends.
Task<> relay_bytes(Socket peer, Socket upstream);

// Answers a CONNECT, and then copies bytes both ways.
Task<> relay_tunnel(HttpExchange& exchange, Socket upstream);

}  // namespace glovebox::net

#include "agent/door/egress_forwarder.hpp"

#include "glovebox/net/proxying.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxRefusalsKept = 64;
constexpr std::size_t kMaxRefusalsTold = 3;
constexpr std::size_t kMaxProxyConnections = 256;

}  // namespace

EgressForwarder::EgressForwarder(const Executor& executor, DoorAddress door, Client client)
    : door_(std::move(door)),
      client_(client),
      listener_(net::Listener::tcp(executor, {.host = "127.0.0.1"})),
      server_(listener_,
              {.handle = [this](net::HttpExchange& exchange) { return forward(exchange); },
               .refuse = [](const Error& cause) { return net::HttpResponse{502, {}, cause.message()}; },
               .max_connections = kMaxProxyConnections}) {}

std::optional<std::string> EgressForwarder::explain_failure(const HostPort& server) const {
  for (const auto& [refused, reason] : refusals_) {
    if (refused == server) return reason;
  }
  return std::nullopt;
}

std::vector<std::string> EgressForwarder::take_refusals() {
  std::vector<std::string> reasons;
  for (; !refusals_.empty(); refusals_.pop_front()) {
    if (refusals_.size() <= kMaxRefusalsTold) reasons.push_back(std::move(refusals_.front().second));
  }
  return reasons;
}

// To a command, localhost is first a server that a command has started, and only then the gateway's.
Task<bool> EgressForwarder::forward_within_sandbox(net::HttpExchange& exchange, HostPort server) const {
  if (server.host == "localhost" || server.host == "0.0.0.0") server.host = "127.0.0.1";
  if ((server.host != "127.0.0.1" && server.host != "::1") || server.port == port()) co_return false;
  std::optional<net::Socket> inside;
  try {
    inside = co_await net::connect_tcp(server, after(seconds(5)));
  } catch (const Error&) {
    co_return false;
  }
  net::HttpHead request = exchange.request();
  if (request.method == "CONNECT") {
    co_await net::relay_tunnel(exchange, *inside);
  } else {
    request.target = split_url(request.target).target;
    const net::ResponseFilter pass = [](net::HttpHead&) { return true; };
    co_await net::relay_request(exchange, *inside, std::move(request), pass);
  }
  co_return true;
}

Task<> EgressForwarder::forward(net::HttpExchange& exchange) {
  net::HttpHead request = exchange.request();
  const HostPort server = net::proxy_destination(request);
  if (client_ == Client::kCommands) {
    const bool is_served = co_await forward_within_sandbox(exchange, server);
    if (is_served) co_return;
  }
  request.headers.set("Proxy-Authorization", "Bearer " + door_.token);
  const net::Socket door = co_await door_.connect();
  // A refusal reaches Chromium as a failed connection, so that it cannot pass for the site's own page.
  const net::ResponseFilter filter = [&](net::HttpHead& response) {
    const auto refusal = response.headers.find(door::kRefusalHeader);
    note_answer(server, refusal);
    return !refusal || client_ == Client::kCommands;
  };
  co_await net::relay_request(exchange, door, std::move(request), filter);
}

void EgressForwarder::note_answer(const HostPort& server, const std::optional<std::string>& refusal) {
  std::erase_if(refusals_, [&](const auto& entry) { return entry.first == server; });
  if (refusal) refusals_.emplace_back(server, *refusal);
  if (refusals_.size() > kMaxRefusalsKept) refusals_.pop_front();
}

}  // namespace glovebox::agent

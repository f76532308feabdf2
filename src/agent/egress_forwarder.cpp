#include "egress_forwarder.hpp"

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/net/proxying.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxRefusalsKept = 64;
constexpr std::size_t kMaxProxyConnections = 256;

}  // namespace

EgressForwarder::EgressForwarder(const Executor& executor, DoorAddress door)
    : door_(std::move(door)),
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

Task<> EgressForwarder::forward(net::HttpExchange& exchange) {
  net::HttpHead request = exchange.request();
  const HostPort server = net::proxy_destination(request);
  request.headers.set("Proxy-Authorization", "Bearer " + door_.token);
  const net::Socket door = co_await net::connect_unix(door_.socket);
  // A refusal reaches Chromium as a failed connection, so that it cannot pass for the site's own page.
  const net::ResponseFilter filter = [&](net::HttpHead& response) {
    const auto refusal = response.headers.find(door::kRefusalHeader);
    note_answer(server, refusal);
    return !refusal;
  };
  co_await net::relay_request(exchange, door, std::move(request), filter);
}

void EgressForwarder::note_answer(const HostPort& server, const std::optional<std::string>& refusal) {
  std::erase_if(refusals_, [&](const auto& entry) { return entry.first == server; });
  if (refusal) refusals_.emplace_back(server, *refusal);
  if (refusals_.size() > kMaxRefusalsKept) refusals_.pop_front();
}

}  // namespace glovebox::agent

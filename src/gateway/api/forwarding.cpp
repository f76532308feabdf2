#include "forwarding.hpp"

#include "glovebox/net/proxying.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

struct Upstream {
  net::Socket socket;
  std::stop_token departure;
};

Task<std::string> claim_or_locate(Call& call, Sessions& sessions) {
  const SessionRecord session = co_await find_session(call, sessions);
  co_return co_await sessions.claim_or_locate(session, call.is_forwarded);
}

Task<> try_to_connect(Cluster& cluster, const Locate& locate, std::optional<Upstream>& upstream) {
  const std::string owner = co_await locate();
  if (owner.empty()) co_return;
  const net::Socket socket = co_await cluster.peers.connect(owner);
  upstream = Upstream{socket, cluster.members.departure_of(owner)};
}

Task<std::optional<Upstream>> connect_to_owner(Cluster& cluster, Sessions& sessions, Locate locate) {
  std::optional<Upstream> upstream;
  const std::function<Task<>()> attempt = [&] { return try_to_connect(cluster, locate, upstream); };
  if (cluster.members.is_shared()) co_await sessions.wait_out_handover(attempt);
  co_return upstream;
}

Task<> relay_with_body(net::HttpExchange& exchange, net::Socket upstream, net::HttpHead request) {
  const net::ResponseFilter as_it_is = [](net::HttpHead&) { return true; };
  return net::relay_lone_request(exchange, std::move(upstream), std::move(request), as_it_is);
}

Task<> relay_upgrade(net::HttpExchange& exchange, net::Socket upstream, net::HttpHead request) {
  const std::string head = net::request_text(request);
  co_await upstream.write(head);
  co_await net::relay_bytes(exchange.take_over().first, upstream);
}

Task<bool> forward_signed(Call& call, Sessions& sessions, Locate locate, decltype(&relay_upgrade) relay) {
  const auto owner = co_await connect_to_owner(call.cluster, sessions, std::move(locate));
  if (!owner) co_return false;
  const net::Socket upstream = owner->socket;
  const std::stop_callback on_departure(owner->departure, [upstream] { upstream.close(); });
  net::HttpHead request = call.exchange.request();
  call.cluster.peers.sign(request.headers, call.address);
  try {
    co_await relay(call.exchange, upstream, std::move(request));
  } catch (const Error& failure) {
    if (failure.code() != ErrorCode::kIoError) throw;
    throw session_moved();
  }
  co_return true;
}

}  // namespace

Task<> pass_messages(net::WebSocket from, net::WebSocket to) {
  for (;;) {
    auto text = co_await from.read();
    if (!text) break;
    to.send(std::move(*text));
    co_await to.flush(kNever);
  }
  to.close();
}

Locate locate_session(Call& call, Sessions& sessions) {
  return [&call, &sessions] { return claim_or_locate(call, sessions); };
}

Task<bool> forward_request(Call& call, Sessions& sessions, Locate locate) {
  return forward_signed(call, sessions, std::move(locate), relay_with_body);
}

Task<bool> forward_upgrade(Call& call, Sessions& sessions, Locate locate) {
  return forward_signed(call, sessions, std::move(locate), relay_upgrade);
}

Task<bool> forward_socket(Call& call, Sessions& sessions, Locate locate, net::WebSocket socket, Json hello) {
  const auto owner = co_await connect_to_owner(call.cluster, sessions, std::move(locate));
  if (!owner) co_return false;
  const net::Socket connection = owner->socket;
  const std::stop_callback on_departure(owner->departure, [connection] { connection.close(); });
  net::Headers headers;
  call.cluster.peers.sign(headers, call.address);
  const net::WebSocket upstream =
      co_await net::WebSocket::connect(connection, call.exchange.request().target, headers);
  upstream.send(to_text(hello));
  spawn(call.exchange.executor(), pass_messages(socket, upstream));
  co_await pass_messages(upstream, socket);
  co_return true;
}

}  // namespace glovebox::gateway

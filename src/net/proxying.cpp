#include "glovebox/net/proxying.hpp"

#include <fmt/format.h>

#include <array>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <limits>

#include "socket_state.hpp"

namespace glovebox::net {
namespace {

constexpr auto kQuietLimit = std::chrono::minutes(10);

constexpr int kReadsBetweenWaits = 4;  // so that a peer which never pauses cannot starve the loop

// Copies both directions of one proxied connection. It ends when the upstream stops sending, as the answer
// is then whole.
class Relay {
 public:
  Relay(Socket peer, Socket upstream)
      : peer_(std::move(peer)), upstream_(std::move(upstream)), quiet_(peer_.executor()) {
    close_when_quiet();
  }

  static Task<> send_up(std::shared_ptr<Relay> relay, std::string first) {
    const bool has_ended =
        co_await relay->copy(relay->peer_.state(), relay->upstream_.state(), std::move(first));
    // Browsers never half-close, so the peer has left. But an upstream that stopped reading may still answer.
    if (has_ended) relay->close();
  }

  static Task<> close_when_peer_leaves(std::shared_ptr<Relay> relay) {
    const OnExit left([&relay] { relay->close(); });
    try {
      for (std::string ignored = "-"; !ignored.empty();) ignored = co_await relay->peer_.read();
    } catch (const Error&) {
      co_return;
    }
  }

  Task<bool> send_down(std::string first) { return copy(upstream_.state(), peer_.state(), std::move(first)); }

  void close() const {
    peer_.close();
    upstream_.close();
  }

 private:
  // False if a socket failed. Every connection of a page ends so in one direction, and an exception would
  // cost more than its bytes.
  Task<bool> copy(Socket::State& from, Socket::State& to, std::string unsent) {
    for (;;) {
      const auto [last, socket] = copy_without_waiting(from, to, unsent);
      if (last.problem != boost::asio::error::would_block) co_return last.problem == boost::asio::error::eof;
      if (socket == &from && from.layer && from.layer->has_unread()) continue;
      boost::system::error_code closed;
      co_await socket->native.async_wait(last.wait,
                                         boost::asio::redirect_error(boost::asio::use_awaitable, closed));
      if (closed) co_return false;
      last_activity_ = Clock::now();
    }
  }

  // Gives the transfer that stopped it, and its socket. Only what the receiver does not take at once is kept.
  static std::pair<Transfer, Socket::State*> copy_without_waiting(Socket::State& from, Socket::State& to,
                                                                  std::string& unsent) {
    std::array<char, 131072> block;
    std::string_view bytes = unsent;
    for (int reads = 0;; ++reads) {
      while (!bytes.empty()) {
        const Transfer sent = to.write(boost::asio::buffer(bytes));
        bytes.remove_prefix(sent.bytes);
        if (!sent.problem) continue;
        unsent = std::string(bytes);
        return {sent, &to};
      }
      std::string().swap(unsent);
      if (reads == kReadsBetweenWaits) return {{.problem = boost::asio::error::would_block}, &from};
      const Transfer got = from.read(boost::asio::buffer(block));
      if (got.problem) return {got, &from};
      bytes = {block.data(), got.bytes};
    }
  }

  void close_when_quiet() {
    if (Clock::now() >= last_activity_ + kQuietLimit) return close();
    quiet_.set(last_activity_ + kQuietLimit, [this] { close_when_quiet(); });
  }

  Deadline last_activity_ = Clock::now();
  Socket peer_;
  Socket upstream_;
  Timer quiet_;
};

void mark_last_on_connection(Headers& headers) {
  headers.erase("Proxy-Connection");
  headers.erase("Keep-Alive");
  headers.set("Connection", "close");
}

Task<> relay_answer(Relay& relay, Socket upstream, bool opens_tunnel, const ResponseFilter& filter) {
  HttpReader reader(upstream);
  HttpHead response;
  while (response.status < 200) response = co_await reader.read_response(kNever);
  if (!filter(response)) co_return;
  if (!opens_tunnel) mark_last_on_connection(response.headers);
  co_await relay.send_down(response_text(response.status, response.headers) + reader.take_buffered());
}

// Frames the body anew, so that the upstream cannot disagree with us about where it ends.
Task<> send_request(HttpExchange& exchange, Socket upstream, HttpHead request) {
  const bool chunked = !request.content_length && request.headers.find("Transfer-Encoding");
  for (const char* name : {"Content-Length", "Transfer-Encoding", "Expect", "Upgrade"})
    request.headers.erase(name);
  if (chunked) request.headers.add("Transfer-Encoding", "chunked");
  if (request.content_length) request.headers.add("Content-Length", std::to_string(*request.content_length));
  mark_last_on_connection(request.headers);
  std::string bytes = request_text(request);
  for (bool more = true; more;) {
    co_await upstream.write(bytes, after(kQuietLimit));
    bytes = co_await exchange.read_body_part(std::numeric_limits<std::size_t>::max());
    more = !bytes.empty();
    if (chunked) bytes = fmt::format("{:x}\r\n{}\r\n", bytes.size(), bytes);
  }
  co_await upstream.write(bytes, after(kQuietLimit));
}

}  // namespace

bool is_proxy_request(const HttpHead& request) {
  return request.method == "CONNECT" || request.target.starts_with("http://");
}

HostPort proxy_destination(const HttpHead& request) {
  if (!is_proxy_request(request)) throw invalid_request("This port takes proxy requests only.");
  return request.method == "CONNECT" ? parse_host_port(request.target, 443)
                                     : split_url(request.target).server;
}

Task<> relay_request(HttpExchange& exchange, Socket upstream, HttpHead request, ResponseFilter filter) {
  const auto taken = exchange.take_over();
  const auto relay = std::make_shared<Relay>(taken.first, upstream);
  const OnExit over([relay] { relay->close(); });
  mark_last_on_connection(request.headers);
  spawn(upstream.executor(), Relay::send_up(relay, request_text(request) + taken.second));
  co_await relay_answer(*relay, upstream, request.method == "CONNECT", filter);
}

Task<> relay_lone_request(HttpExchange& exchange, Socket upstream, HttpHead request, ResponseFilter filter) {
  co_await send_request(exchange, upstream, std::move(request));
  const auto relay = std::make_shared<Relay>(exchange.take_over().first, upstream);
  const OnExit over([relay] { relay->close(); });
  spawn(upstream.executor(), Relay::close_when_peer_leaves(relay));
  co_await relay_answer(*relay, upstream, false, filter);
}

Task<> relay_bytes(Socket peer, Socket upstream) {
  const auto relay = std::make_shared<Relay>(peer, upstream);
  const OnExit over([relay] { relay->close(); });
  spawn(upstream.executor(), Relay::send_up(relay, ""));
  co_await relay->send_down("");
}

Task<> relay_tunnel(HttpExchange& exchange, Socket upstream) {
  const auto taken = exchange.take_over();
  const auto relay = std::make_shared<Relay>(taken.first, upstream);
  const OnExit over([relay] { relay->close(); });
  spawn(upstream.executor(), Relay::send_up(relay, taken.second));
  co_await relay->send_down("HTTP/1.1 200 OK\r\n\r\n");
}

}  // namespace glovebox::net

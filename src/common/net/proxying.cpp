#include "glovebox/common/net/proxying.hpp"

namespace glovebox::net {
namespace {

constexpr auto kQuietLimit = std::chrono::minutes(10);

// Both directions of one proxied connection. It ends with the upstream's, as the answer is then whole.
class Relay {
 public:
  Relay(Socket peer, Socket upstream)
      : peer_(std::move(peer)), upstream_(std::move(upstream)), quiet_(peer_.executor()) {
    note_activity();
  }

  static Task<> send_up(std::shared_ptr<Relay> relay, std::string first) {
    try {
      co_await relay->copy(relay->peer_, relay->upstream_, std::move(first));
    } catch (const Error&) {
      // An upstream that stopped reading may still be answering.
      co_return;
    }
    relay->close();  // browsers never half-close: the peer has left
  }

  Task<> send_down(std::string first) { return copy(upstream_, peer_, std::move(first)); }

  void close() const {
    peer_.close();
    upstream_.close();
  }

 private:
  Task<> copy(Socket from, Socket to, std::string bytes) {
    do {
      co_await to.write(bytes);
      note_activity();
      bytes = co_await from.read();
    } while (!bytes.empty());
  }

  void note_activity() {
    quiet_.set(after(kQuietLimit), [this] { close(); });
  }

  Socket peer_;
  Socket upstream_;
  Timer quiet_;
};

void mark_last_on_connection(Headers& headers) {
  headers.erase("Proxy-Connection");
  headers.erase("Keep-Alive");
  headers.set("Connection", "close");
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

  HttpReader reader(upstream);
  HttpHead response;
  while (response.status < 200) response = co_await reader.read_response(kNever);
  if (!filter(response)) co_return;
  if (request.method != "CONNECT") mark_last_on_connection(response.headers);
  co_await relay->send_down(response_text(response.status, response.headers) + reader.take_buffered());
}

Task<> relay_tunnel(HttpExchange& exchange, Socket upstream) {
  const auto taken = exchange.take_over();
  const auto relay = std::make_shared<Relay>(taken.first, upstream);
  const OnExit over([relay] { relay->close(); });
  spawn(upstream.executor(), Relay::send_up(relay, taken.second));
  co_await relay->send_down("HTTP/1.1 200 OK\r\n\r\n");
}

}  // namespace glovebox::net

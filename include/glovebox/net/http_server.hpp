#pragma once

#include <functional>
#include <memory>
#include <stop_token>
#include <string>

#include "glovebox/base/error.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/net/http.hpp"

namespace glovebox::net {

// A response that is whole in memory. HttpExchange::respond adds its Content-Length.
struct HttpResponse {
  int status = 200;
  Headers headers;
  std::string body;

  static HttpResponse json(int status, const Json& body) { return json_text(status, to_text(body)); }
  static HttpResponse json_text(int status, std::string body);
};

// One request and its answer, valid until the handler returns. Reads of the body and writes have deadlines,
// and the connection is reused only after a whole request and a whole response.
class HttpExchange {
 public:
  HttpExchange(Socket socket, HttpReader& reader, HttpHead request);

  [[nodiscard]] const HttpHead& request() const { return request_; }
  [[nodiscard]] std::string peer_address() const { return socket_.peer_address(); }
  [[nodiscard]] Executor executor() const { return socket_.executor(); }
  // For adding TLS once the answer has been sent. The next request then comes through that.
  [[nodiscard]] const Socket& socket() const { return socket_; }
  // Closes the connection, whatever the exchange is doing.
  void cut() const { socket_.close(); }

  // Both answer "Expect: 100-continue", so call them once the request is authorised.
  // They throw too_large as soon as the body is known to pass the limit.
  Task<std::string> read_body(std::size_t limit);
  Task<std::string> read_body_part(std::size_t limit);

  // Sent with the response, whichever way that goes out.
  Headers& extra_headers() { return extra_headers_; }

  Task<> respond(HttpResponse response);

  // A response in pieces. One that is not ended is cut, so that the peer sees that it is not whole.
  Task<> begin_stream(int status, Headers headers);
  Task<> write_stream(std::string_view bytes);
  Task<> end_stream();

  // Fires when the peer closes. A half-close looks the same, and counts. Read the body first.
  std::stop_token watch_for_hang_up();

  // Leaves HTTP: the socket, and bytes already received. The socket closes when the handler returns.
  std::pair<Socket, std::string> take_over();

  // The status sent, or 0 if none was.
  [[nodiscard]] int status() const { return status_; }
  // The peer left, or the connection failed, before the body was whole.
  [[nodiscard]] bool is_broken() const { return is_broken_; }
  [[nodiscard]] bool connection_is_reusable() const { return reusable_ && complete_; }

 private:
  std::string head_text(int status, Headers headers);

  Socket socket_;
  HttpReader& reader_;
  HttpHead request_;
  Headers extra_headers_;
  std::size_t body_bytes_ = 0;
  Deadline body_began_ = kNever;
  int status_ = 0;
  bool chunked_ = false;
  bool reusable_ = false;
  bool complete_ = false;
  bool is_broken_ = false;
};

// What an HttpServer does with its connections. `handle` and `refuse` are required.
struct HttpService {
  std::function<Task<>(HttpExchange&)> handle;
  // The answer to a request that never reaches `handle`: it is not HTTP, or there are too many.
  std::function<HttpResponse(const Error&)> refuse;
  // At this limit, a new connection replaces the oldest one that has no request under way.
  std::size_t max_connections = 0;
  // If it is set, it sees each new connection first, and may add TLS.
  std::function<void(const Socket&)> prepare;
};

// Serves a listener until it is destroyed, which closes every connection.
class HttpServer {
 public:
  HttpServer(Listener listener, HttpService service);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  // Refuses new connections, and goes on serving those that were made.
  void stop_listening();
  [[nodiscard]] int requests_under_way() const;
  // Takes no more requests, and waits for those under way. It cuts any that outlast the deadline.
  Task<> drain(Deadline deadline);

  struct State;

 private:
  std::shared_ptr<State> state_;
};

}  // namespace glovebox::net

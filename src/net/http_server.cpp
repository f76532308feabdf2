#include "glovebox/net/http_server.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <map>
#include <set>

#include "socket_state.hpp"

namespace glovebox::net {

struct HttpServer::State {
  Listener listener;
  HttpService service;
  std::map<std::uint64_t, Socket> connections;  // by number, so the oldest is first
  std::uint64_t last_number = 0;
  std::set<std::uint64_t> waiting;  // for a request's head
  std::set<std::uint64_t> refused;  // over the limit, and about to be closed
  int requests_under_way = 0;
  bool draining = false;
  Signal request_ended;
};

namespace {

constexpr auto kIdleLimit = std::chrono::seconds(75);  // longer than proxies keep an idle connection
constexpr auto kLingerLimit = std::chrono::seconds(2);

// Closing with bytes unread sends a reset, which can destroy the answer before the peer reads it.
Task<> linger(Socket socket) {
  socket.shutdown_send();
  const Deadline deadline = after(kLingerLimit);
  for (bool open = true; open && Clock::now() < deadline;) {
    const std::string discarded = co_await socket.read(deadline);
    open = !discarded.empty();
  }
}

Task<> refuse(Socket socket, HttpResponse response) {
  response.headers.set("Content-Length", std::to_string(response.body.size()));
  response.headers.set("Connection", "close");
  const std::string bytes = response_text(response.status, response.headers) + response.body;
  co_await socket.write(bytes, after(kLingerLimit));
}

// Over the limit, refuses the oldest connection that has sent no whole head, or else the new one. So idle and
// slow connections cannot keep others out.
void make_room(HttpServer::State& server, std::uint64_t newcomer) {
  if (server.connections.size() - server.refused.size() <= server.service.max_connections) return;
  const std::uint64_t number = server.waiting.empty() ? newcomer : *server.waiting.begin();
  server.waiting.erase(number);
  server.refused.insert(number);
  if (number != newcomer) server.connections.at(number).time_out_reads();
}

Task<> serve_requests(std::shared_ptr<HttpServer::State> server, Socket socket, std::uint64_t number) {
  HttpReader reader(socket);
  std::optional<Error> refusal;
  for (Duration patience = HttpReader::kHeadLimit; !server->refused.contains(number); patience = kIdleLimit) {
    std::optional<HttpHead> request;
    server->waiting.insert(number);
    try {
      request = co_await reader.read_request(after(patience));
    } catch (const Error& problem) {
      if (problem.code() == ErrorCode::kIoError) throw;
      refusal = problem;
    }
    server->waiting.erase(number);
    if (refusal || server->refused.contains(number)) break;
    if (!request || server->draining) co_return;
    HttpExchange exchange(socket, reader, std::move(*request));
    ++server->requests_under_way;
    const OnExit ended([&] {
      --server->requests_under_way;
      server->request_ended.notify();
      socket.cancel();  // ends any watch_for_hang_up()
    });
    co_await server->service.handle(exchange);
    if (!exchange.connection_is_reusable()) co_return;
  }
  if (!refusal || server->refused.contains(number)) {
    refusal = Error(ErrorCode::kNoCapacity,
                    fmt::format("{} connections are open, which is the limit. Try again shortly.",
                                server->service.max_connections));
  }
  if (!server->draining) co_await refuse(socket, server->service.refuse(*refusal));
}

Task<> serve_connection(std::shared_ptr<HttpServer::State> server, Socket socket) {
  const std::uint64_t number = ++server->last_number;
  server->connections.emplace(number, socket);
  const OnExit leave([&] {
    server->connections.erase(number);
    server->waiting.erase(number);
    server->refused.erase(number);
    socket.close();
  });
  make_room(*server, number);
  try {
    if (server->service.prepare) server->service.prepare(socket);
    co_await serve_requests(server, socket, number);
    if (socket.state().native.is_open()) co_await linger(socket);
  } catch (const Error& problem) {
    spdlog::trace("a connection ended: {}", problem.what());
  }
}

Task<> accept_connections(std::shared_ptr<HttpServer::State> server) {
  for (;;) {
    std::optional<Socket> socket = co_await server->listener.accept();
    if (!socket) co_return;
    // A refusal also holds a descriptor, so past twice the limit a connection is closed with no answer.
    if (server->connections.size() >= 2 * server->service.max_connections) continue;
    spawn(socket->executor(), serve_connection(server, *socket));
  }
}

}  // namespace

HttpServer::HttpServer(Listener listener, HttpService service)
    : state_(new State{.listener = std::move(listener), .service = std::move(service)}) {
  spawn(state_->listener.executor(), accept_connections(state_));
}

HttpServer::~HttpServer() {
  state_->draining = true;
  state_->listener.close();
  for (const auto& connection : state_->connections) connection.second.close();
}

void HttpServer::stop_listening() {
  while (const auto socket = state_->listener.accept_now())
    spawn(socket->executor(), serve_connection(state_, *socket));
  state_->listener.close();
}

int HttpServer::requests_under_way() const {
  return state_->requests_under_way;
}

Task<> HttpServer::drain(Deadline deadline) {
  state_->draining = true;
  state_->listener.close();
  while (state_->requests_under_way > 0 && Clock::now() < deadline)
    co_await state_->request_ended.wait(deadline);
  for (const auto& connection : state_->connections) connection.second.close();
}

}  // namespace glovebox::net

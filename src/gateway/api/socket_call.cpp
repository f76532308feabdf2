#include "socket_call.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxHelloBytes = 8192;
constexpr auto kHelloLimit = std::chrono::seconds(10);

Task<Json> read_hello(const Call& call, net::WebSocket socket) {
  Timer limit(call.exchange.executor());
  limit.set(after(kHelloLimit), [socket] { socket.close(); });
  socket.limit_messages(kMaxHelloBytes);
  const auto text = co_await socket.read();
  if (!text) throw Error(ErrorCode::kIoError, "No hello came.");
  socket.limit_messages(net::WebSocket::kMaxMessageBytes);
  co_return parse_json(*text);
}

}  // namespace

Task<> serve_socket(Call& call, SocketHandler handler) {
  const net::HttpHead& request = call.exchange.request();
  if (!equals_ignoring_case(request.headers.get("Upgrade"), "websocket"))
    throw invalid_request("This route is a WebSocket. A proxy in front must pass on the Upgrade header.");
  const net::Socket connection = call.exchange.take_over().first;
  const net::WebSocket socket = co_await net::WebSocket::accept(connection, request);
  std::exception_ptr refusal;
  try {
    Json hello = co_await read_hello(call, socket);
    co_await handler(socket, std::move(hello));
    co_return;
  } catch (const Error& problem) {
    socket.send(to_text({{"type", "refused"}, {"code", problem.code()}, {"message", problem.message()}}));
    refusal = std::current_exception();
  }
  co_await socket.flush(after(seconds(2)));
  std::rethrow_exception(refusal);
}

}  // namespace glovebox::gateway

#include "agent/door/door_client.hpp"

#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxDoorAnswerBytes = std::size_t{8} * 1024 * 1024;

Task<Json> read_answer(net::HttpStream& response) {
  const std::string body = co_await response.read_all(kMaxDoorAnswerBytes);
  co_return parse_json(body);
}

}  // namespace

net::HttpCall DoorClient::call_to(const std::string& method, const std::string& path) const {
  // The gateway bounds every wait, and a command may be silent for long.
  net::HttpCall call{.method = method, .url = "http://door" + path, .idle_limit = std::chrono::hours(24)};
  call.headers.add("Authorization", "Bearer " + door_.token);
  return call;
}

Task<std::unique_ptr<net::HttpStream>> DoorClient::send(net::HttpCall call) {
  auto response = co_await http_->send(std::move(call));
  if (response->head().status == 200) co_return response;
  const Json answer = co_await read_answer(*response);
  throw Error(error_code_named(response->head().headers.get(door::kErrorCodeHeader)),
              string_member(member(answer, "error"), "message"));
}

Task<Json> DoorClient::ask(std::string method, std::string path, std::string body) {
  const std::string answer = co_await ask_for_bytes(std::move(method), std::move(path), std::move(body));
  co_return parse_json(answer);
}

Task<std::string> DoorClient::ask_for_bytes(std::string method, std::string path, std::string body) {
  net::HttpCall call = call_to(method, path);
  call.body = std::move(body);
  const auto response = co_await send(std::move(call));
  co_return co_await response->read_all(kMaxDoorAnswerBytes);
}

Task<Json> DoorClient::upload(std::string method, std::string path, const Descriptor& file,
                              std::int64_t size) {
  net::HttpCall call = call_to(method, path);
  call.streamed_bytes = size;
  call.read_body = [&file](std::size_t most) { return read_some(file, most); };
  const auto response = co_await send(std::move(call));
  co_return co_await read_answer(*response);
}

Task<net::WebSocket> DoorClient::open_socket(std::string path) const {
  const net::Headers headers = call_to("GET", path).headers;
  const net::Socket socket = co_await door_.connect();
  co_return co_await net::WebSocket::connect(socket, std::move(path), headers);
}

Task<net::Socket> DoorClient::open_stream(std::string path, net::Headers headers) const {
  net::HttpHead request{.method = "GET", .target = std::move(path)};
  request.headers = std::move(headers);
  request.headers.add("Host", "door");
  request.headers.add("Authorization", "Bearer " + door_.token);
  const std::string head = net::request_text(request);
  const net::Socket socket = co_await door_.connect();
  co_await socket.write(head);
  co_return socket;
}

Task<> DoorClient::download(std::string path, const Descriptor& file) {
  const auto response = co_await send(call_to("GET", path));
  for (;;) {
    const std::string piece = co_await response->read();
    if (piece.empty()) co_return;
    write_all(file, piece);
  }
}

}  // namespace glovebox::agent

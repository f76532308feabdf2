#include "door_client.hpp"

#include "glovebox/common/door_protocol.hpp"

namespace glovebox::agent {
namespace {

Task<Json> read_answer(net::HttpStream& response) {
  const std::string body = co_await response.read_all(65536);
  co_return parse_json(body);
}

}  // namespace

Task<std::unique_ptr<net::HttpStream>> DoorClient::send(std::string method, std::string path,
                                                        std::string body) {
  net::HttpCall call{
      .method = method, .url = "http://door" + path, .unix_socket = door_.socket, .body = std::move(body)};
  call.headers.add("Authorization", "Bearer " + door_.token);
  auto response = co_await http_->send(std::move(call));
  if (response->head().status == 200) co_return response;
  const Json answer = co_await read_answer(*response);
  throw Error(response->head().headers.get(door::kErrorCodeHeader),
              string_member(member(answer, "error"), "message"));
}

Task<Json> DoorClient::ask(std::string method, std::string path, std::string body) {
  const auto response = co_await send(std::move(method), std::move(path), std::move(body));
  co_return co_await read_answer(*response);
}

}  // namespace glovebox::agent

#include "door_workspace.hpp"

#include <fcntl.h>

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/files.hpp"

namespace glovebox::agent {
namespace {

// The door's JSON answer, or its error thrown.
Task<Json> read_answer(net::HttpStream& response) {
  const std::string body = co_await response.read_all(65536);
  Json answer = parse_json(body);
  const Json& error = member(answer, "error");
  if (!error.is_null())
    throw Error(response.head().headers.get(door::kErrorCodeHeader), string_member(error, "message"));
  co_return answer;
}

}  // namespace

Task<> DoorWorkspace::fetch(std::string path, std::filesystem::path local) {
  net::HttpCall call = call_for("GET", path);
  const auto response = co_await http_->send(std::move(call));
  if (response->head().status != 200) co_await read_answer(*response);
  const Descriptor file = open_file(local, O_WRONLY | O_CREAT | O_TRUNC);
  for (;;) {
    const std::string piece = co_await response->read();
    if (piece.empty()) co_return;
    write_all(file, piece);
  }
}

Task<std::string> DoorWorkspace::store(std::string path, std::filesystem::path local, bool keep_existing) {
  net::HttpCall call = call_for(keep_existing ? "POST" : "PUT", path);
  call.body = read_file(local);
  const auto response = co_await http_->send(std::move(call));
  const Json answer = co_await read_answer(*response);
  co_return string_member(answer, "path");
}

net::HttpCall DoorWorkspace::call_for(const std::string& method, const std::string& path) const {
  net::HttpCall call{.method = method,
                     .url = "http://door" + std::string(door::kFilesPath) + percent_encode(path),
                     .unix_socket = door_.socket};
  call.headers.add("Authorization", "Bearer " + door_.token);
  return call;
}

}  // namespace glovebox::agent

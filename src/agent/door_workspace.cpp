#include "door_workspace.hpp"

#include <fcntl.h>

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/files.hpp"

namespace glovebox::agent {

Task<> DoorWorkspace::fetch(std::string path, std::filesystem::path local) {
  const auto response = co_await door_.send("GET", std::string(door::kFilesPath) + percent_encode(path), "");
  const Descriptor file = open_file(local, O_WRONLY | O_CREAT | O_TRUNC);
  for (;;) {
    const std::string piece = co_await response->read();
    if (piece.empty()) co_return;
    write_all(file, piece);
  }
}

Task<std::string> DoorWorkspace::store(std::string path, std::filesystem::path local, bool keep_existing) {
  const std::string method = keep_existing ? "POST" : "PUT";
  const std::string target = std::string(door::kFilesPath) + percent_encode(mask_.in_text(path));
  const Json answer = co_await door_.ask(method, target, read_file(local));
  co_return string_member(answer, "path");
}

}  // namespace glovebox::agent

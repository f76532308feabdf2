#include "agent/door/door_workspace.hpp"

#include <fcntl.h>

#include "glovebox/base/files.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {

Task<> DoorWorkspace::fetch(std::string path, std::filesystem::path local) {
  const Descriptor file = open_file(local, O_WRONLY | O_CREAT | O_TRUNC);
  co_await door_.download(std::string(door::kFilesPath) + percent_encode(path), file);
}

Task<std::string> DoorWorkspace::store(std::string path, std::filesystem::path local, bool keep_existing) {
  const std::string method = keep_existing ? "POST" : "PUT";
  const std::string target = std::string(door::kFilesPath) + percent_encode(mask_.in_text(path));
  const Json answer = co_await door_.ask(method, target, read_file(local));
  co_return string_member(answer, "path");
}

}  // namespace glovebox::agent

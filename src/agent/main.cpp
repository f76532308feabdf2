// glovebox-agent, whose door is a socket in a folder.

#include "glovebox/base/error.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/protocol/door.hpp"
#include "program.hpp"

namespace glovebox::agent {
namespace {

Task<DoorAddress> find_door_in_folder() {
  const std::filesystem::path folder(door::kFolderInSandbox);
  if (!std::filesystem::exists(folder))
    throw invalid_request("glovebox-agent runs in a sandbox, which `glovebox serve` starts.");
  DoorAddress address;
  address.connect = [socket = folder / door::kSocketName] { return net::connect_unix(socket); };
  address.token = read_file(folder / door::kTokenName);
  if (std::filesystem::exists(folder / door::kCertificatesName))
    address.certificates = read_file(folder / door::kCertificatesName);
  co_return address;
}

}  // namespace
}  // namespace glovebox::agent

int main(int argc, char** argv) {
  return glovebox::agent::run_program(argc, argv, glovebox::agent::find_door_in_folder);
}

#pragma once

#include "agent/door/door_client.hpp"
#include "glovebox/agent/browser/workspace.hpp"
#include "glovebox/protocol/secret_mask.hpp"

namespace glovebox::agent {

// The session's files, which the gateway holds, one at a time through the door.
class DoorWorkspace final : public Workspace {
 public:
  DoorWorkspace(DoorClient& door, const SecretMask& mask) : door_(door), mask_(mask) {}

  Task<> fetch(std::string path, std::filesystem::path local) override;
  Task<std::string> store(std::string path, std::filesystem::path local, bool keep_existing) override;

 private:
  DoorClient& door_;
  const SecretMask& mask_;  // a site chooses a download's name, which may hold a secret
};

}  // namespace glovebox::agent

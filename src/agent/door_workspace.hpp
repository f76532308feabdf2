#pragma once

#include "glovebox/agent/browser/workspace.hpp"
#include "glovebox/agent/engine/model_client.hpp"

namespace glovebox::agent {

// The session's files, which the gateway holds, one at a time through the door.
class DoorWorkspace final : public Workspace {
 public:
  explicit DoorWorkspace(DoorAddress door) : door_(std::move(door)) {}

  Task<> fetch(std::string path, std::filesystem::path local) override;
  Task<std::string> store(std::string path, std::filesystem::path local, bool keep_existing) override;

 private:
  [[nodiscard]] net::HttpCall call_for(const std::string& method, const std::string& path) const;

  DoorAddress door_;
  std::unique_ptr<net::HttpClient> http_ = net::make_local_client();
};

}  // namespace glovebox::agent

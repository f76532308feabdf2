#pragma once

#include <memory>

#include "glovebox/agent/engine/model_client.hpp"

namespace glovebox::agent {

// Plain requests to the door.
class DoorClient {
 public:
  explicit DoorClient(DoorAddress door) : door_(std::move(door)) {}

  // The answer, once its head has come. Throws the door's refusal.
  Task<std::unique_ptr<net::HttpStream>> send(std::string method, std::string path, std::string body);
  Task<Json> ask(std::string method, std::string path, std::string body);

 private:
  DoorAddress door_;
  std::unique_ptr<net::HttpClient> http_ = net::make_local_client();
};

}  // namespace glovebox::agent

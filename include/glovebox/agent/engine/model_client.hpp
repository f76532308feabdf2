#pragma once

#include <filesystem>
#include <string>

#include "glovebox/agent/engine/turn_context.hpp"
#include "glovebox/common/model_stream.hpp"
#include "glovebox/common/net/http_client.hpp"

namespace glovebox::agent {

struct DoorAddress {
  std::filesystem::path socket;
  std::string token;
};

// Asks the model through the door, and retries as the Messages API documents.
class ModelClient {
 public:
  ModelClient(net::HttpClient& http, DoorAddress door) : http_(http), door_(std::move(door)) {}

  // A whole reply, whose text has been written to the turn. Throws an Error when there is none to be had.
  Task<ModelReply> ask(TurnContext& turn, std::string request_body, int max_retries);

 private:
  [[nodiscard]] net::HttpCall call_for(const TurnContext& turn, const std::string& body) const;

  net::HttpClient& http_;
  DoorAddress door_;
};

}  // namespace glovebox::agent

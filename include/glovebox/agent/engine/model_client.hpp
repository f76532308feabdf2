#pragma once

#include <string>
#include <variant>

#include "glovebox/agent/door_address.hpp"
#include "glovebox/agent/engine/retry_policy.hpp"
#include "glovebox/agent/engine/turn_context.hpp"
#include "glovebox/net/http_client.hpp"
#include "glovebox/protocol/model_stream.hpp"

namespace glovebox::agent {

// Asks the model through the door, and retries as the Messages API documents.
class ModelClient {
 public:
  explicit ModelClient(DoorAddress door) : door_(std::move(door)) {}

  // A reply that is finished or cut short, whose text has been written to the turn, or else the last failure.
  Task<std::variant<ModelReply, ModelFailure>> ask(TurnContext& turn, std::string request_body,
                                                   int max_retries);
  // Asks once, and shows the caller nothing of it. Throws an Error for a failure.
  Task<ModelReply> ask_aside(TurnContext& turn, std::string request_body);

 private:
  [[nodiscard]] net::HttpCall call_for(const TurnContext& turn, const std::string& body) const;

  DoorAddress door_;
  std::unique_ptr<net::HttpClient> http_ = net::make_local_client(door_.connect);
};

}  // namespace glovebox::agent

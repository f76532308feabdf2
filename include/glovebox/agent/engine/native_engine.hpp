#pragma once

#include <optional>
#include <string>

#include "glovebox/agent/engine/model_client.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

struct ModelSettings {
  std::string name;
  int max_tokens = 0;
  int max_retries = 0;
};

// Adds task_failed, with which the model ends a turn as failed.
void register_engine_tools(mcp::Server& server);

// The agent loop on the Messages API.
class NativeEngine {
 public:
  // `mcp_tools` is the answer to tools/list.
  NativeEngine(ModelClient& model, const Json& mcp_tools, const std::string& instructions);

  // `browser_note` tells the model what a restore did not bring back.
  Task<Outcome> run(TurnContext& turn, ModelSettings settings, std::string browser_note);

 private:
  [[nodiscard]] std::string request_body(History& history, const ModelSettings& settings) const;

  ModelClient& model_;
  std::string prompt_fields_;  // "system" and "tools" as JSON text, the same bytes in every request
};

}  // namespace glovebox::agent

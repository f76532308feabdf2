#pragma once

#include "door_client.hpp"
#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/agent/engine/direct_engine.hpp"
#include "glovebox/agent/replay/recorder.hpp"
#include "session_guard.hpp"

namespace glovebox::agent {

// What a session's turns share.
struct TurnMeans {
  GatewayLink& gateway;
  DoorClient& door;
  Browser& browser;
  SessionGuard& guard;
  ModelClient& model;
  const Json& tool_list;
  const std::string& instructions;
  std::string& restart_note;  // until a model has been told
};

// Takes one turn from its start, or from where another sandbox left it, to its outcome: by a tool call,
// direct steps, a recording or the model.
class TurnRunner {
 public:
  TurnRunner(TurnContext& turn, TurnMeans means, Json model)
      : turn_(turn), means_(means), model_(std::move(model)) {}

  Task<Outcome> run();

 private:
  void begin();
  Task<Outcome> run_tool();
  Task<Outcome> run_intent();
  Task<> open_url();
  Task<DirectRun> replay(Recorder& recorder);
  Task<Outcome> ask_model(std::string why);

  TurnContext& turn_;
  TurnMeans means_;
  Json model_;
  std::optional<std::vector<DirectStep>> direct_steps_;
  bool steps_are_lost_ = false;
  std::string replay_note_;
};

}  // namespace glovebox::agent

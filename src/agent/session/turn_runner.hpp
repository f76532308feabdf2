#pragma once

#include "agent/door/door_client.hpp"
#include "agent/session/loss_notices.hpp"
#include "agent/session/session_guard.hpp"
#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/agent/engine/direct_engine.hpp"
#include "glovebox/agent/replay/offers.hpp"
#include "glovebox/agent/replay/recorder.hpp"

namespace glovebox::agent {

// What all turns of a session share. The Agent owns it, and outlives each turn.
struct TurnDependencies {
  GatewayLink& gateway;
  DoorClient& door;
  Browser& browser;
  SessionGuard& guard;
  ModelClient& model;
  const Json& tool_list;
  const std::string& instructions;
  std::string& restart_note;  // cleared once a model has been told
  LossNotices& notices;
};

// Takes one turn from its start, or from where another sandbox left it, to its outcome: by a tool call,
// direct steps, a recording or the model.
class TurnRunner {
 public:
  TurnRunner(TurnContext& turn, TurnDependencies shared, door::to_agent::ModelPlan model, std::string today)
      : turn_(turn), shared_(shared), model_(std::move(model)), today_(std::move(today)) {}

  Task<Outcome> run();

 private:
  void begin();
  Task<Outcome> work();
  void tell_losses(Outcome& outcome);
  Task<Outcome> run_tool();
  Task<Outcome> run_intent();
  Task<> open_url();
  Task<DirectRun> replay(Recorder& recorder);
  Task<Outcome> ask_model(std::string why);
  Task<std::string> list_files();

  TurnContext& turn_;
  TurnDependencies shared_;
  door::to_agent::ModelPlan model_;
  std::string today_;
  std::optional<std::vector<DirectStep>> direct_steps_;
  bool steps_are_lost_ = false;
  Offers offers_;
  std::string replay_note_;
};

}  // namespace glovebox::agent

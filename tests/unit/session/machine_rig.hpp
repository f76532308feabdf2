#pragma once

#include "glovebox/gateway/session/machine.hpp"
#include "support.hpp"

namespace glovebox::gateway {

// A session's machine with a clock that the test moves, and a record of all its effects.
struct MachineRig {
  explicit MachineRig(const SessionHead& head = {}, std::shared_ptr<const Key> key = std::make_shared<Key>())
      : machine(head, interruption,
                {config, [](const std::string&) { return true; }, [key](const std::string&) { return key; },
                 [this] { return now; }}) {}

  void submit(const std::string& turn_id, bool interrupt = false) {
    machine.submit({.turn_id = turn_id, .spec = {.max_steps = 1}, .timeout_s = 60, .interrupt = interrupt});
  }

  void agent_says(std::string_view text) { machine.agent_said(door::parse_from_agent(text), text.size()); }

  std::string approval_id() { return machine.turn()->approval()->approval_id; }

  // Up to where the agent has begun the turn "t".
  void begin_turn() {
    submit("t");
    machine.sandbox_ready({});
    agent_says(kBegin);
  }

  void pass(Duration time) {
    now += time;
    machine.time_passed();
  }

  // Each event so far as "turn:name", with a done's status and error code.
  std::vector<std::string> story() {
    collect();
    std::vector<std::string> lines;
    for (const StoredEvent& event : events) {
      const Json data = parse_json(event.data);
      lines.push_back(event.turn_id + ":" + event.name);
      if (event.name == "done") lines.back() += " " + string_member(data, "status");
      if (member(data, "error").is_object()) lines.back() += " " + string_member(data["error"], "code");
    }
    return lines;
  }

  void collect() {
    const Effects effects = machine.take_effects();
    for (const NewTurn& turn : effects.changes.turns)
      stored[turn.turn_id] = {.turn_id = turn.turn_id,
                              .request = turn.request,
                              .progress = TurnProgress(),
                              .full_request = turn.full_request};
    for (const auto& [turn_id, checkpoint] : effects.changes.checkpoints)
      stored[turn_id].checkpoint = checkpoint;
    std::ranges::copy(effects.changes.events, std::back_inserter(events));
    for (const std::string& message : effects.to_agent) sent.push_back(parse_json(message));
  }

  static constexpr const char* kBegin = R"({"type":"journal","entry":{"kind":"intent"}})";
  static constexpr const char* kCall = R"({"type":"call","call_id":"c","name":"browser_click","input":{}})";
  static constexpr const char* kApproval = R"({"type":"approval","call_id":"c","summary":"Pay"})";
  static constexpr const char* kResult = R"({"type":"result","call_id":"c","result":{}})";
  static constexpr const char* kFinish = R"({"type":"finish","outcome":{"status":"completed"}})";

  Error interruption{ErrorCode::kGatewayStopped, "Stopped."};
  Config config;
  Deadline now;
  SessionMachine machine;
  std::vector<StoredEvent> events;
  std::vector<Json> sent;
  std::map<std::string, UnfinishedTurn> stored;
};

}  // namespace glovebox::gateway

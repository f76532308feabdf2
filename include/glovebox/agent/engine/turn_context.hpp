#pragma once

#include <string>

#include "glovebox/agent/engine/history.hpp"
#include "glovebox/agent/engine/speech.hpp"
#include "glovebox/common/mcp.hpp"
#include "glovebox/common/turn.hpp"

namespace glovebox::agent {

// The agent's side of the control socket, as a turn uses it.
class GatewayLink {
 public:
  virtual ~GatewayLink() = default;
  virtual void send(const Json& message) = 0;
  // Sends a call, and says whether the gateway committed and acknowledged it.
  virtual Task<bool> request_call(Json message) = 0;
  // Sends the browser's state, if it has changed.
  virtual Task<> save_state() = 0;
};

// Sees each call of a turn that passes the gate.
class CallWatcher {
 public:
  virtual ~CallWatcher() = default;
  virtual Task<> before_call(std::string name, Json input) = 0;
  virtual void after_call(const mcp::ToolResult& result) = 0;
};

struct TurnRules {
  const SecretMask& mask;  // for all that a tool takes and gives
  Json withheld;           // tools that may not run, each with the reason
  bool resumes = false;    // another sandbox began the turn
};

// One turn's way to report and to act. Every action passes through act().
class TurnContext {
 public:
  TurnContext(TurnSpec spec, std::stop_token stop, GatewayLink& gateway, History& history, mcp::Client& tools,
              TurnRules rules);

  [[nodiscard]] const TurnSpec& spec() const { return spec_; }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }
  [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
  [[nodiscard]] bool withholds(const std::string& tool) const { return rules_.withheld.contains(tool); }
  [[nodiscard]] bool resumes() const { return rules_.resumes; }
  [[nodiscard]] History& history() const { return history_; }

  void set_watcher(CallWatcher* watcher) { watcher_ = watcher; }

  // Adds an entry to the journal, here and in the gateway.
  void record(const Json& entry);

  void send_event(std::string_view name, Json data);
  // Text for the caller. With `voice`, it is also spoken, a sentence at a time.
  void write(const std::string& text);
  void end_text();
  // Tells the caller to drop the text since the last reply.
  void announce_retry(const std::string& reason);

  // Runs a tool once the gateway has logged the call. Nothing comes back if the gateway refused it.
  // `if_failed` is added to the result of a call that fails.
  Task<std::optional<mcp::ToolResult>> act(std::string call_id, std::string name, Json input,
                                           std::string if_failed = {});

  // Runs a tool as part of starting the turn, which the turn's own start has logged.
  Task<mcp::ToolResult> prepare(std::string name, Json input);

 private:
  void say(const std::vector<std::string>& sentences);

  TurnSpec spec_;
  std::stop_token stop_;
  GatewayLink& gateway_;
  History& history_;
  mcp::Client& tools_;
  TurnRules rules_;
  CallWatcher* watcher_ = nullptr;
  SentenceSplitter speech_;
  int retries_ = 0;  // since the last whole reply
};

}  // namespace glovebox::agent

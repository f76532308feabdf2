#pragma once

#include <string>

#include "glovebox/agent/engine/history.hpp"
#include "glovebox/agent/engine/speech.hpp"
#include "glovebox/protocol/mcp.hpp"
#include "glovebox/protocol/messages.hpp"
#include "glovebox/protocol/turn.hpp"

namespace glovebox::agent {

// The agent's side of the control socket, as a turn uses it.
class GatewayLink {
 public:
  virtual ~GatewayLink() = default;
  virtual void send(door::FromAgent message) = 0;
  // Sends a call, and says whether the gateway committed and acknowledged it.
  virtual Task<bool> request_call(door::from_agent::Call call) = 0;
  // For the open call. Gives its result once the user has answered, or no longer can.
  virtual Task<mcp::ToolResult> ask_user(AskedQuestion question) = 0;
  // Sends the browser's state, if it has changed.
  virtual Task<> save_state() = 0;
};

// Whoever may take the browser over. They and the turn never drive it at the same time.
class Person {
 public:
  virtual ~Person() = default;

  // Lends them the browser if they want it. Ends when nobody has it or has asked for it, or on a stop.
  virtual Task<> wait_until_away(std::stop_token stop) = 0;
  // While the turn acts, they wait.
  virtual void set_acting(bool is_acting) = 0;
  // Fires when they ask for the browser.
  [[nodiscard]] virtual std::stop_token arrival() const = 0;
  // Whether they have used it since the model was last told, and the words that tell it.
  [[nodiscard]] virtual bool has_news() const = 0;
  virtual std::string take_news() = 0;
};

// Sees each call of a turn that passes the gate.
class CallWatcher {
 public:
  virtual ~CallWatcher() = default;
  virtual Task<> before_call(std::string name, Json input) = 0;
  virtual void after_call(const mcp::ToolResult& result) = 0;
  // Between those two, for each action of a script.
  virtual void script_acts(const std::string& name, const Json& input) = 0;
};

// What callers have yet to be told of a restart of the browser.
class Notices {
 public:
  virtual ~Notices() = default;
  // The result for a call that may rely on a loss of which its caller does not know. Empty if it may run.
  virtual std::string why_held_back(const std::string& tool, bool is_models_call) = 0;
  virtual void add_to(mcp::ToolResult& result, bool is_models_call, const SecretMask& mask) = 0;
  // That result has left for the gateway.
  virtual void note_delivered() = 0;
};

// What the gateway has laid down for one turn.
struct TurnRules {
  const SecretMask& mask;                       // for all that a tool takes and gives
  std::map<std::string, std::string> withheld;  // tools that may not run, each with the reason
  bool resumes = false;                         // another sandbox began the turn
  Notices* notices = nullptr;
};

// One turn's way to report and to act. Every action passes through act() or act_for_script().
class TurnContext {
 public:
  // Words to add to a call's result before it is logged, or none.
  using Remark = std::function<std::string(const mcp::ToolResult&)>;

  TurnContext(TurnSpec spec, std::stop_token stop, GatewayLink& gateway, Person& person, History& history,
              mcp::Client& tools, TurnRules rules);

  [[nodiscard]] const TurnSpec& spec() const { return spec_; }
  [[nodiscard]] const std::stop_token& stop() const { return stop_; }
  [[nodiscard]] bool stopped() const { return stop_.stop_requested(); }
  [[nodiscard]] bool withholds(const std::string& tool) const { return rules_.withheld.contains(tool); }
  [[nodiscard]] bool resumes() const { return rules_.resumes; }
  [[nodiscard]] History& history() const { return history_; }
  [[nodiscard]] Person& person() const { return person_; }

  void set_watcher(CallWatcher* watcher) { watcher_ = watcher; }
  // The code of run_recording, which whoever offers the recordings sets.
  std::function<Task<mcp::ToolResult>(Json arguments)> run_recording;

  // Adds an entry to the journal, here and in the gateway.
  void record(JournalEntry entry);

  void send_event(AgentEvent event) { gateway_.send(std::move(event)); }
  // Text for the caller. With `voice`, it is also spoken, a sentence at a time.
  void write(const std::string& text);
  void end_text();
  // Tells the caller to drop the text since the last reply.
  void announce_retry(const std::string& reason);

  // Runs a tool once the gateway has logged the call. Nothing comes back if the gateway refused it.
  Task<std::optional<mcp::ToolResult>> act(std::string call_id, std::string name, Json input,
                                           Remark remark = {});
  // The same for a browser tool that the open call's script wants. It is not run once `script_stop` has
  // fired.
  Task<std::optional<mcp::ToolResult>> act_for_script(std::string name, Json input,
                                                      std::stop_token script_stop);
  Task<mcp::ToolResult> ask_user(AskedQuestion question) { return gateway_.ask_user(std::move(question)); }

  // Runs a tool without the gate. It is only for opening the turn's `url`, which its start has logged, and
  // for looking.
  Task<mcp::ToolResult> prepare(std::string name, Json input);

 private:
  Task<mcp::ToolResult> run_planned(std::string name, Json input);
  Task<mcp::ToolResult> run_tool(std::string name, Json input);
  Task<mcp::ToolResult> call_tool(std::string name, Json input, std::stop_token stop);
  Task<> add_screenshot(door::from_agent::Result& answer);
  void say(const std::vector<std::string>& sentences);

  TurnSpec spec_;
  std::stop_token stop_;
  GatewayLink& gateway_;
  Person& person_;
  History& history_;
  mcp::Client& tools_;
  TurnRules rules_;
  CallWatcher* watcher_ = nullptr;
  std::string open_call_id_;
  SentenceSplitter speech_;
  int retries_ = 0;  // since the last whole reply
};

}  // namespace glovebox::agent

#pragma once

#include <memory>
#include <optional>
#include <string>

#include "glovebox/gateway/sandbox/door_session.hpp"
#include "glovebox/gateway/session/machine_context.hpp"
#include "glovebox/gateway/session/open_call.hpp"
#include "glovebox/gateway/session/script_account.hpp"
#include "glovebox/gateway/session/session_log.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {

// For an agent to stop a turn, to finish its action before a pause, or to save its browser.
inline constexpr auto kAgentGrace = std::chrono::seconds(3);

// A turn from its `start` to its `done`, across sandboxes and gateways. It has at most one open call, or a
// script with at most one open action, and end() answers those, so every `tool_call` gets one `tool_result`.
// It writes its own events, and a checkpoint from which another gateway can go on.
class Turn {
 public:
  // Bounds on what sandboxes may send in one turn. One that passes them is stopped as at any limit, and only
  // one that then goes on to twice as much has broken the protocol.
  static constexpr std::size_t kMaxBytes = std::size_t{64} * 1024 * 1024;
  static constexpr int kMaxMessages = 200000;

  // How often it has lost its sandbox or its gateway.
  struct Losses {
    int counted = 0;  // towards [sandbox] max_resumes
    int since_result = 0;
    int resumes = 0;
  };

  // Starts it. The log and the context must outlive it.
  Turn(TurnRequest request, SessionLog& log, const MachineContext& context);
  // Takes it up as another gateway left it.
  Turn(TurnRequest request, const UnfinishedTurn& stored, SessionLog& log, const MachineContext& context);

  [[nodiscard]] const std::string& id() const { return request_.turn_id; }
  [[nodiscard]] const TurnRequest& request() const { return request_; }
  [[nodiscard]] const Losses& losses() const { return losses_; }
  // While a script's action is open, that.
  [[nodiscard]] const std::optional<OpenCall>& open_call() const { return call_; }
  // Null unless a script is running.
  [[nodiscard]] const ScriptAccount* script_account() const { return script_ ? &script_->account : nullptr; }
  [[nodiscard]] bool has_open_action() const { return script_ && script_->call; }
  // These two are null unless one is waiting.
  [[nodiscard]] const Question* question() const {
    return call_ ? std::get_if<Question>(&call_->consent) : nullptr;
  }
  [[nodiscard]] const Approval* approval() const {
    return call_ ? std::get_if<Approval>(&call_->consent) : nullptr;
  }
  // Whether some sandbox has begun it, so that the next must resume it.
  [[nodiscard]] bool is_in_journal() const { return is_in_journal_; }
  // Whether it has the browser that it needs, where that is a user's.
  [[nodiscard]] bool has_browser() const { return has_tab_ || !request_.settings.is_in_tab(); }
  // The outcome that it was told to stop with.
  [[nodiscard]] const std::optional<Outcome>& stopping() const { return stopping_; }
  // Its time limit, or once it is stopping, the end of its grace. kNever while its clock stands still.
  [[nodiscard]] Deadline deadline() const { return clock_stopped_ && !stopping_ ? kNever : deadline_; }
  // Whether a command or file operation for that call may still run.
  [[nodiscard]] bool awaits(const std::string& call_id) const {
    return ((call_ && call_->call_id == call_id) || (script_ && script_->call_id == call_id)) && !stopping_;
  }
  // The limit that its sandboxes have passed, if they have.
  [[nodiscard]] std::optional<Error> traffic_limit() const;
  // Throws not_granted unless it asked for replay.
  [[nodiscard]] RecordingKey recording_key(const std::string& site) const;

  // From its agent. These throw an Error with the code kProtocol for what the agent may not say now.
  void count_message(const door::FromAgent& message, std::size_t bytes);
  void add_event(AgentEvent event);
  void add_entry(JournalEntry entry);
  void expect_room_for(const door::from_agent::Call& call) const;
  // The call must have passed the gate.
  void open(door::from_agent::Call call);
  // Returns the approval, which waits until resolve_approval().
  Approval ask_approval(const std::string& masked_summary);
  // The question waits until resolve_question(). False if it could not be put, and has its result already.
  bool ask_user(AskedQuestion question);
  void close(door::from_agent::Result result);
  void keep_recording(door::from_agent::Recording recording);

  // From its door. Nothing once it has used up its model calls.
  std::optional<ModelGrant> grant_model_call();
  void add_usage(const ModelName& model, const Usage& usage);
  void note_saved_file(const std::string& path);
  // Gives the open call once. Throws an Error if there is none, or it may not run.
  WorkspaceCall claim_workspace_call();

  // Returns the id of the approval that was waiting, if one was. kInterrupted also answers its call.
  std::optional<std::string> resolve_approval(Verdict verdict);
  // `result` is what the model is told. The call stays open, for its agent or close_answered_call().
  void resolve_question(QuestionEnd reason, mcp::ToolResult result);
  // For a call whose sandbox went before the answer reached it. Returns the journal entry, or an empty text.
  std::string close_answered_call();
  // Takes up the secrets that the user has given as answers, in this turn or one before.
  void add_answers(const std::optional<PageSecrets>& sessions_secrets);
  void note_tab() { has_tab_ = true; }
  // For the length of a takeover.
  void stop_clock();
  void restart_clock(TakeoverEnd reason);
  void begin_stopping(const Outcome& outcome);
  // For a sandbox that is taken away in good order, which costs the turn none of its resumes.
  void pause();

  // After the loss of its sandbox or its gateway: the outcome that it must end with, or nothing if it can
  // resume().
  [[nodiscard]] std::optional<Outcome> outcome_of_loss(const Error& cause) const;
  // These two answer the open call, whose approval must have been resolved.
  void resume(const Error& cause);
  // Writes its `done`. Returns the journal entry that a live sandbox must be sent, or an empty text.
  std::string end(Outcome outcome);

 private:
  struct Traffic {
    std::size_t bytes = 0;
    std::size_t screenshot_bytes = 0;
    int messages = 0;
  };

  // A script's call is the open call, and waits here while one of its actions is.
  struct RunningScript {
    std::string call_id;
    ScriptAccount account;
    std::optional<OpenCall> call;
  };

  void take_up_open_call(const UnfinishedTurn& stored);
  void end_call(journal::Result result);
  void hold_clock();
  void release_clock();
  void answer_in_place_of_agent(const std::string& text, std::optional<journal::CutOff> cut_off);
  void abandon_call();
  void store_checkpoint();

  TurnRequest request_;
  SessionLog& log_;
  const MachineContext& context_;

  std::int64_t began_ms_ = now_ms();
  Deadline deadline_;
  std::optional<Deadline> clock_stopped_;
  int clock_holds_ = 0;  // by a takeover and by a question
  std::optional<Outcome> stopping_;
  bool is_in_journal_ = false;
  bool is_paused_ = false;
  bool has_tab_ = false;
  Losses losses_;

  std::optional<OpenCall> call_;
  std::optional<RunningScript> script_;
  Traffic traffic_;
  int model_calls_granted_ = 0;
  std::shared_ptr<SpendCounter> spend_ = std::make_shared<SpendCounter>();
  TurnProgress progress_;
  std::optional<NewRecording> recording_;
  bool had_takeover_ = false;
};

}  // namespace glovebox::gateway

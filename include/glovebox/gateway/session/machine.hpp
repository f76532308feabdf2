#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <set>
#include <string>

#include "glovebox/base/time.hpp"
#include "glovebox/gateway/sandbox/door_session.hpp"
#include "glovebox/gateway/session/turn_log.hpp"
#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/gateway/store/recording_store.hpp"

namespace glovebox::gateway {

struct MachineContext {
  const Config& config;
  std::function<bool(const std::string& provider)> has_key;
  std::function<std::shared_ptr<const Key>(const std::string& key_id)> find_key;
  std::function<Deadline()> now = Clock::now;
};

// For the log and the metrics.
struct EndedTurn {
  std::string turn_id;
  std::string trace_id;
  TurnStatus status = TurnStatus::kCompleted;
  std::string error_code;
  std::optional<Duration> duration;  // none if it never started
  double cost_usd = 0;
};

struct EndedCall {
  std::string tool;
  bool is_error = false;
  Duration duration{};
};

// The changes must be committed before anyone sees their events, and before the messages are sent.
struct Effects {
  Changes changes;
  std::vector<std::string> to_agent;
  std::vector<AuditEntry> audit;
  std::vector<NewRecording> recordings;
  std::vector<EndedTurn> ended_turns;
  std::vector<EndedCall> ended_calls;
};

// An action that waits for a person.
struct Approval {
  std::string approval_id;
  std::string turn_id;
  std::string call_id;
  std::string summary;
  std::int64_t expires_ms = 0;
  Deadline deadline;
};

// A call that the gateway runs itself, as it was logged.
struct WorkspaceCall {
  std::string call_id;
  std::string name;
  Json arguments;
};

// All of a session's logic, with no I/O: a call is a message in, and take_effects() is what comes out.
class SessionMachine {
 public:
  static constexpr std::size_t kMaxQueuedTurns = 64;
  static constexpr std::size_t kMaxTurnBytes = std::size_t{64} * 1024 * 1024;
  static constexpr std::size_t kMaxJournalBytes = std::size_t{128} * 1024 * 1024;
  static constexpr int kMaxTurnMessages = 200000;
  static constexpr auto kLongestTakeover = std::chrono::hours(1);
  static constexpr auto kGrace = std::chrono::seconds(3);  // for the agent to stop a turn, or to save

  // Goes on with the turns that the head shows as unfinished. `interruption` is what stopped them.
  SessionMachine(const SessionHead& head, const Error& interruption, MachineContext context);

  // From callers. submit() and suspend() throw an Error, and then change nothing.
  void submit(TurnRequest request);
  // The running turn if no id is given. Returns the id of the turn that is being cancelled.
  std::optional<std::string> cancel(const std::string& turn_id);
  void suspend();
  // Throws conflict unless that approval is waiting.
  void answer(const std::string& approval_id, bool approve, AuditEntry by_whom);
  // A person has the browser until hand_back(), and the turn's time stands still. Throws conflict.
  void take_over(const Caller& caller, AuditEntry by_whom);
  // Puts off the end of a takeover that is left alone.
  void note_input();
  void hand_back(AuditEntry by_whom);
  // Ends every turn and gives up the sandbox, at once and with nothing saved.
  void abort(const Outcome& outcome);
  // For a gateway that is stopping: starts no more turns, and gives up the sandbox after the running one.
  void drain();
  // Then leaves the running turn to the next gateway, as soon as no action is under way.
  void pause();

  // From the sandbox that sandbox_number() asks for.
  void sandbox_ready(const SessionMemory& memory);
  void sandbox_refused(const Error& cause);
  void sandbox_lost(const std::string& cause);
  void agent_said(std::string_view text);

  // From the user's browser, which running_request() of a session in a tab must have before it is sent.
  void tab_ready(const std::string& turn_id);
  void stop_turn(const std::string& turn_id, const Outcome& outcome);

  // From its door.
  std::optional<ModelGrant> grant_model_call();
  void add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage);
  void note_saved_file(const std::string& path);
  void stop_at_limit(const std::string& turn_id, const Error& limit);
  [[nodiscard]] std::optional<std::string> one_time_code(const std::string& name) const;
  // Gives the open call once. Throws an Error if there is none, or it may not run.
  WorkspaceCall claim_workspace_call();
  // Throws not_granted unless the running turn asked for replay.
  [[nodiscard]] RecordingKey recording_key(const std::string& site) const;
  [[nodiscard]] bool may_go_on(const std::string& call_id) const;
  [[nodiscard]] EgressPolicy egress_policy() const;
  void report(const char* kind, const std::string& message);

  // Call time_passed() at next_deadline().
  [[nodiscard]] Deadline next_deadline() const;
  void time_passed();

  Effects take_effects();
  // Why its sandbox was lost, if one was since the last call.
  std::string take_loss() { return std::exchange(loss_, {}); }
  [[nodiscard]] bool has_effects() const {
    return !log_.changes().empty() || !to_agent_.empty() || !audit_.empty();
  }
  [[nodiscard]] bool has_uncommitted_turns() const { return !log_.changes().turns.empty(); }
  // 0 for no sandbox. Whenever it changes, the old sandbox must go.
  [[nodiscard]] int sandbox_number() const { return sandbox_ == SandboxState::kNone ? 0 : sandbox_count_; }

  [[nodiscard]] std::int64_t last_event_id() const { return log_.last_event_id(); }
  [[nodiscard]] const SessionSettings& settings() const { return settings_; }
  [[nodiscard]] const TurnRequest* running_request() const { return running_ ? &running_->request : nullptr; }
  // How often the running turn has lost its sandbox.
  [[nodiscard]] int losses() const { return running_ ? running_->losses : 0; }
  [[nodiscard]] bool is_busy() const { return running_.has_value(); }
  [[nodiscard]] std::optional<Approval> waiting_approval() const {
    return running_ ? running_->approval : std::nullopt;
  }
  [[nodiscard]] bool is_taken_over() const { return takeover_.has_value(); }
  [[nodiscard]] bool is_saving() const { return sandbox_ == SandboxState::kSaving; }
  // Since when it has held a sandbox with no turn to run, or kNever.
  [[nodiscard]] Deadline idle_since() const;

 private:
  enum class SandboxState : std::uint8_t { kNone, kStarting, kLive, kSaving };
  enum class Phase : std::uint8_t { kWaiting, kSent, kBegun };  // in the present sandbox
  enum class Closing : std::uint8_t { kNo, kDraining, kPausing, kPaused };

  struct Running {
    TurnRequest request;
    Deadline deadline;
    Phase phase = Phase::kWaiting;
    bool is_in_journal = false;  // some sandbox has begun it
    int losses = 0;
    int losses_since_result = 0;
    int resumes = 0;
    Deadline asks_again_at = kNever;  // for a sandbox, after a refusal
    bool has_tab = false;
    std::optional<Outcome> stopping;
    std::string open_call_id;
    int model_calls_granted = 0;
    std::size_t bytes_received = 0;
    std::size_t screenshot_bytes = 0;
    int messages_received = 0;
    TurnProgress progress;
    std::optional<Approval> approval;
    bool open_call_is_declined = false;
    bool open_call_is_approved = false;
    bool open_call_has_state = false;
    std::optional<WorkspaceCall> unclaimed;
    std::optional<NewRecording> recording;
    bool had_takeover = false;
    std::int64_t began_ms = now_ms();
    std::string open_call_tool;
    Deadline open_call_since;
    std::shared_ptr<SpendCounter> spend = std::make_shared<SpendCounter>();
  };

  struct Takeover {
    Deadline began;
    Deadline ends;
    Deadline clock_stopped;  // the running turn's
  };

  void advance();
  // Those that have a provider to ask, in the order in which to try them.
  [[nodiscard]] std::vector<ModelName> models_for(const TurnRequest& request) const;
  void send_turn(Running& turn);
  void enqueue(TurnRequest request);
  void stop_at_timeout(const Running& turn);
  void stop_running(const Outcome& outcome);
  void finish(Outcome outcome);
  void close_open_call(Running& turn);
  void end_unstarted(const TurnRequest& request, const Outcome& outcome);
  void log_done(const TurnRequest& request, const Outcome& outcome, const Running* turn);
  void begin_saving();
  void drop_sandbox();
  void send(const Json& message);
  void send_entries(const std::string& entries);  // joined by commas

  // In machine_agent.cpp. They throw an Error when the agent breaks the protocol.
  void take_message(const Json& message, std::size_t bytes);
  void take_turn_message(Running& turn, const Json& message);
  void take_event(const Running& turn, const Json& message);
  void take_entry(Running& turn, const Json& entry);
  void take_call(Running& turn, const Json& message);
  void take_result(Running& turn, const Json& message);
  void take_state(Json state);
  void take_recording(Running& turn, const Json& message);

  // In machine_recovery.cpp.
  void take_up(const UnfinishedTurn& stored, const Error& interruption);
  void resume_or_fail(const Error& cause, bool counts);
  void leave_to_next_gateway();
  void store_standing(const Running& turn);

  // In machine_approvals.cpp.
  void ask_approval(Running& turn, const std::string& summary);
  void resolve_approval(Running& turn, std::string_view reason, std::optional<AuditEntry> by_whom = {});

  // In machine_takeover.cpp.
  void stop_clock(Running& turn);
  void end_takeover(std::string_view reason, std::optional<AuditEntry> by_whom = {});

  MachineContext context_;
  TurnLog log_;
  std::vector<std::string> to_agent_;
  std::vector<AuditEntry> audit_;
  std::vector<NewRecording> recordings_;
  std::vector<EndedTurn> ended_turns_;
  std::vector<EndedCall> ended_calls_;
  SessionSettings settings_;           // as of the latest request
  SessionSettings settings_in_force_;  // as of the latest turn to run
  Caller caller_in_force_;
  std::optional<Running> running_;
  std::deque<TurnRequest> queue_;
  std::optional<Takeover> takeover_;
  int hand_backs_unanswered_ = 0;
  Closing closing_ = Closing::kNo;
  Deadline pause_by_ = kNever;

  SandboxState sandbox_ = SandboxState::kNone;
  int sandbox_count_ = 0;
  std::string loss_;
  Deadline sandbox_since_;  // when it became idle, or began to save
  std::set<std::string> call_ids_;
  std::size_t journal_bytes_ = 0;
};

}  // namespace glovebox::gateway

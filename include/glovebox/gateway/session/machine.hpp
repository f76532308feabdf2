#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/session/sandbox_link.hpp"
#include "glovebox/gateway/session/takeover.hpp"
#include "glovebox/gateway/session/turn.hpp"
#include "glovebox/gateway/session/turn_queue.hpp"

namespace glovebox::gateway {

// All of a session's logic, with no I/O: a call is a message in, and take_effects() is what comes out. It
// runs one turn at a time, and gives every turn that it accepts one `start` and one `done`, unless it leaves
// the turn to the next gateway. docs/architecture.md has the diagram.
class SessionMachine {
 public:
  // Past it, each new turn ends at once.
  static constexpr std::size_t kMaxJournalBytes = std::size_t{128} * 1024 * 1024;

  // Goes on with the turns that the head shows as unfinished. `interruption` is what stopped them.
  SessionMachine(const SessionHead& head, const Error& interruption, MachineContext context);
  SessionMachine(const SessionMachine&) = delete;
  SessionMachine& operator=(const SessionMachine&) = delete;

  // From callers. Those that throw an Error then change nothing.
  void submit(TurnRequest request);
  // The running turn if no id is given. Returns the id of the turn that is being cancelled.
  std::optional<std::string> cancel(const std::string& turn_id);
  void suspend();
  // The only way to a yes. Throws conflict unless that approval is waiting.
  void answer(const std::string& approval_id, bool approve, AuditEntry by_whom);
  // Throws conflict unless that question is waiting, and invalid_request for an answer that it cannot take.
  // With no answer, the user has declined.
  void answer_question(const std::string& question_id, const std::optional<std::string>& answer,
                       AuditEntry by_whom);
  // A person has the browser until hand_back(), and the turn's time stands still. Throws conflict.
  void take_over(const Caller& caller, AuditEntry by_whom);
  // Puts off the end of a takeover that is left alone.
  void note_input();
  void hand_back(AuditEntry by_whom);

  // A DevTools client shares the browser until detach() with the result. The machine may end all attachments
  // before that, and attachments_ended() then rises. Throws conflict where such a client would defeat a
  // safeguard.
  int attach(const Caller& caller);
  void detach(int attachment);
  // Has the agent store what those clients have changed.
  void save_for_attached();
  [[nodiscard]] int attachments_ended() const { return attachments_ended_; }
  [[nodiscard]] bool is_attached() const { return attached_ > 0; }

  // Ends every turn and gives up the sandbox, at once and with nothing saved.
  void abort(const Outcome& outcome);
  // For a gateway that is stopping: starts no more turns, and gives up the sandbox after the running one.
  void drain();
  // Then leaves the running turn to the next gateway, as soon as no action is under way.
  void pause();

  // For another caller's sake: the turn gives up its sandbox and waits for a new one, at no cost in resumes.
  // Does nothing unless can_be_preempted().
  void preempt();
  [[nodiscard]] bool can_be_preempted() const {
    return (turn_ ? is_between_actions() && !turn()->has_open_action() : is_attached()) &&
           sandbox_.is_live() && !takeover_ && closing_ == Closing::kNo;
  }

  // From the sandbox that sandbox_number() asks for.
  void sandbox_queued(int position);
  void sandbox_ready(const SessionMemory& memory);
  void sandbox_refused(const Error& cause);
  void sandbox_lost(const std::string& cause);
  // `bytes` is the message's size as it was sent. One that breaks the protocol ends the sandbox.
  void agent_said(door::FromAgent message, std::size_t bytes);

  // From the user's browser and the door. They do nothing unless that turn is running.
  void tab_ready(const std::string& turn_id);
  void stop_turn(const std::string& turn_id, const Outcome& outcome);
  void stop_at_limit(const std::string& turn_id, const Error& limit);

  // From the door.
  std::optional<ModelGrant> grant_model_call();
  [[nodiscard]] bool goes_on(const std::string& turn_id) const;
  [[nodiscard]] std::optional<std::string> one_time_code(const std::string& name) const;
  [[nodiscard]] EgressPolicy egress_policy() const;
  // Adds to the audit trail, with the session's secrets masked.
  void report(const char* kind, const std::string& message);

  // Call time_passed() at next_deadline().
  [[nodiscard]] Deadline next_deadline() const;
  void time_passed();

  [[nodiscard]] bool has_effects() const;
  [[nodiscard]] bool has_uncommitted_turns() const { return !log_.pending().changes.turns.empty(); }
  Effects take_effects();
  // Why its sandbox was lost, if one was since the last call.
  std::string take_loss() { return std::exchange(loss_, {}); }

  // Null unless one is running.
  [[nodiscard]] const Turn* turn() const { return turn_ ? &*turn_ : nullptr; }
  Turn* turn() { return turn_ ? &*turn_ : nullptr; }
  [[nodiscard]] const Question* question() const { return turn_ ? turn_->question() : nullptr; }
  [[nodiscard]] bool is_busy() const { return turn_.has_value(); }
  [[nodiscard]] bool is_taken_over() const { return takeover_.has_value(); }
  [[nodiscard]] bool is_saving() const { return sandbox_.is(Work::kSaving); }
  // 0 for no sandbox. Whenever it changes, the old sandbox must go.
  [[nodiscard]] int sandbox_number() const { return sandbox_.number(); }
  // Since when it has held a sandbox that nobody uses, or kNever.
  [[nodiscard]] Deadline idle_since() const {
    return turn_ || takeover_ || is_attached() ? kNever : sandbox_.since(Work::kIdle);
  }
  [[nodiscard]] std::int64_t last_event_id() const { return log_.last_event_id(); }
  [[nodiscard]] const SessionSettings& settings() const { return settings_; }

 private:
  using Work = SandboxLink::Work;
  enum class Closing : std::uint8_t { kNo, kDraining, kPausing, kPaused };

  // Whose rules the sandbox's pages are under. They outlast a turn, as the pages stay open.
  struct InForce {
    Caller caller;
    SessionSettings settings;
  };

  [[nodiscard]] bool is_between_actions() const;
  void take_up(const UnfinishedTurn& stored, const Error& interruption);
  // Takes every step that needs no new message: it starts turns, and asks for or gives up the sandbox.
  void advance();
  void start_next_turn();
  void stop_running(const Outcome& outcome);
  void finish(const Outcome& outcome);
  void end_unstarted(const TurnRequest& request, const Outcome& outcome);
  void resume_or_fail(const Error& cause);
  void leave_to_next_gateway();
  void resolve_approval(Verdict verdict, std::optional<AuditEntry> by_whom = {});
  void end_takeover(TakeoverEnd reason, std::optional<AuditEntry> by_whom = {});
  void end_attachments();
  void begin_saving();
  void drop_sandbox();

  // In machine_questions.cpp.
  void put_question(Turn& turn, AskedQuestion question);
  void resolve_question(QuestionEnd reason, const std::string& result_text = {});
  void send_user_reply(const Turn& turn);

  // In machine_agent.cpp. They throw an Error when the agent breaks the protocol.
  bool take_session_message(door::from_agent::Control& message);
  void take_turn_message(Turn& turn, door::from_agent::Control message);
  void pass_gate(Turn& turn, door::from_agent::Call call);
  void take_state(Json state);

  MachineContext context_;
  SessionLog log_;
  SessionSettings settings_;  // as of the latest request
  InForce in_force_;

  TurnQueue queue_;
  std::optional<Turn> turn_;
  SandboxLink sandbox_;
  std::optional<Takeover> takeover_;
  int attached_ = 0;
  int attachments_ended_ = 0;
  Closing closing_ = Closing::kNo;
  Deadline pause_by_ = kNever;
  std::string loss_;
};

}  // namespace glovebox::gateway

#pragma once

#include <set>

#include "glovebox/gateway/access/storage_quota.hpp"
#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/session/actor.hpp"

namespace glovebox::gateway {

// What a session is doing now. Both are false for one that is not in memory.
struct SessionActivity {
  bool running = false;
  bool has_sandbox = false;
};

// An approval whose event is committed, with its session.
struct WaitingApproval {
  std::string session_id;
  Approval approval;
};

// A question whose event is committed, with its session and turn.
struct WaitingQuestion {
  std::string session_id;
  std::string turn_id;
  event::Question shown;
};

// Every session, as the routes see them. Failures are Errors with the API's codes.
class Sessions final : private SandboxHolders {
 public:
  Sessions(Executor executor, SessionStore& store, RecordingStore& recordings, Workspaces& workspaces,
           SandboxPools& pools, Audit& audit, Ledger& ledger, StorageQuota& quota, MachineContext machine);

  // Goes on with the turns that the last gateway left unfinished.
  Task<> recover();
  // Takes no more turns, and lets the running ones go on until the deadline or `hurry`. All that is
  // unfinished then is left to the next gateway. Saves every browser, and closes every reader.
  Task<> stop(Deadline deadline, std::stop_token hurry);
  [[nodiscard]] bool is_stopping() const { return stopping_; }
  [[nodiscard]] std::stop_token stopped() const { return has_stopped_.get_token(); }
  void refuse_if_stopping() const;
  // Throws quota_exceeded or no_capacity, unless the session is at work already or there is room for it.
  void refuse_if_full(const Caller& caller, const SessionActor& actor) const;

  Task<SessionRecord> create(Caller caller, SessionSettings settings);
  // Another caller's session is not found either.
  Task<SessionRecord> find(CallerId caller, std::string session_id);
  [[nodiscard]] SessionActivity activity(SessionKey session) const;

  // Queues a turn, in a new session if no id is given, or joins the turn that has its Idempotency-Key.
  Task<TurnRecord> submit(std::optional<std::string> session_id, TurnRequest request);
  Task<std::optional<TurnRecord>> cancel(SessionRecord session, std::string turn_id);
  Task<> suspend(SessionRecord session);
  Task<> erase(SessionRecord session);
  // Erases it, unless it has had a turn since it was found idle.
  Task<bool> expire(IdleSession session);
  // Ends all the turns of a key that was revoked, and drops its sandboxes.
  Task<> end_turns_of(std::string key_id);

  // Those that the caller sees, in order of approval_id.
  Task<std::vector<WaitingApproval>> waiting_approvals(CallerId caller);
  Task<> answer(SessionRecord session, std::string approval_id, bool approve, AuditEntry by_whom);

  // Those that the caller sees, in order of question_id.
  Task<std::vector<WaitingQuestion>> waiting_questions(CallerId caller);
  Task<> answer_question(SessionRecord session, std::string question_id, std::optional<std::string> answer,
                         AuditEntry by_whom);
  // Null unless that session has a question waiting. It is for a link, whose holder is no caller.
  [[nodiscard]] std::shared_ptr<SessionActor> find_asking(const std::string& session_id) const;

  // It stays in memory while it is held.
  Task<std::shared_ptr<SessionActor>> actor_for(SessionRecord session);
  UserBrowsers& browsers() { return browsers_; }

  EventReader read_events(SessionKey session, std::int64_t after_id) { return feed_.read(session, after_id); }
  // The data of the turn's "done"; nothing at the deadline, on a stop, or when the gateway stops.
  Task<std::optional<std::string>> wait_for_done(TurnRecord turn, Deadline deadline, std::stop_token stop);

 private:
  struct KeysInFlight {
    std::set<std::pair<CallerId, std::string>> keys;  // a caller and its Idempotency-Key
    Signal landed;
  };

  Task<TurnRecord> submit_once(std::optional<std::string> session_id, TurnRequest request);
  Task<TurnRecord> enqueue(SessionRecord session, TurnRequest request);
  Task<> erase_loaded(std::shared_ptr<SessionActor> actor);
  void refuse_if_full(const Caller& caller, const SandboxPool& pool) const;
  [[nodiscard]] std::vector<IdleSandbox> idle_sandboxes() override;
  [[nodiscard]] int count_returning(SandboxKind kind) const override;
  void preempt(SandboxKind kind, const CallerId& caller) override;

  SessionStore& store_;
  Workspaces& workspaces_;
  Ledger& ledger_;
  StorageQuota& quota_;
  EventFeed feed_;
  UserBrowsers browsers_;
  ActorContext context_;
  WeakRegistry<SessionKey, SessionActor> actors_;
  std::shared_ptr<KeysInFlight> keys_in_flight_ = std::make_shared<KeysInFlight>();
  bool stopping_ = false;
  std::stop_source has_stopped_;
};

}  // namespace glovebox::gateway

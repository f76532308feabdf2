#pragma once

#include <set>

#include "glovebox/gateway/access/storage_quota.hpp"
#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/session/actor.hpp"
#include "glovebox/gateway/session/commands.hpp"
#include "glovebox/gateway/session/event_relay.hpp"

namespace glovebox::gateway {

// What a session is doing now.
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

// Every session, as the routes see them, whichever replica owns it. Failures are Errors with the API's codes.
class Sessions final : private SandboxHolders {
 public:
  Sessions(Executor executor, SessionStore& store, Recordings& recordings, Workspaces& workspaces,
           SandboxPools& pools, Audit& audit, Ledger& ledger, StorageQuota& quota, Cluster& cluster,
           MachineContext machine);

  // Goes on with the turns that the last gateway left unfinished. A replica calls tend() instead.
  Task<> recover();
  // With each heartbeat: takes up unfinished turns that have no owner, and serves readers of others'
  // sessions.
  Task<> tend();
  // For a replica that has lost its lease.
  void give_up_all();
  // How many more sessions would get a browser at once. Below 0 if some wait.
  [[nodiscard]] std::int64_t room() const;
  // Takes no more turns, and lets the running ones go on until the deadline or `hurry`. All that is
  // unfinished then is left to the next gateway. Saves every browser.
  Task<> drain(Deadline deadline, std::stop_token hurry);
  // Ends every reader and socket.
  void close();
  [[nodiscard]] bool is_stopping() const { return stopping_; }
  [[nodiscard]] std::stop_token stopped() const { return has_stopped_.get_token(); }
  void refuse_if_stopping() const;
  // Throws quota_exceeded or no_capacity, unless the session is at work already or there is room for it.
  void refuse_if_full(const Caller& caller, const SessionActor& actor) const;

  Task<SessionRecord> create(Caller caller, SessionSettings settings, bool is_claimed = false);
  // Another caller's session is not found either.
  Task<SessionRecord> find(CallerId caller, std::string session_id);
  // In the same order.
  Task<std::vector<SessionActivity>> activities(std::vector<SessionRecord> sessions);
  Task<SessionActivity> activity(SessionRecord session);

  // Queues a turn, in a new session if no id is given, or joins the turn that has its Idempotency-Key.
  Task<TurnRecord> submit(std::optional<std::string> session_id, TurnRequest request);
  Task<std::optional<TurnRecord>> cancel(SessionRecord session, std::string turn_id);
  Task<> suspend(SessionRecord session);
  Task<> erase(SessionRecord session);
  // Erases it, unless it has had a turn since it was found idle.
  Task<bool> expire(IdleSession session);
  // Ends this replica's turns, sandboxes and streams of a key that was revoked.
  Task<> end_work_of(std::shared_ptr<const Key> key);

  // Those that the caller sees, in order of approval_id.
  Task<std::vector<WaitingApproval>> waiting_approvals(CallerId caller);
  Task<> answer(SessionRecord session, std::string approval_id, bool approve, AuditEntry by_whom);

  // Those that the caller sees, in order of question_id.
  Task<std::vector<WaitingQuestion>> waiting_questions(CallerId caller);
  Task<> answer_question(SessionRecord session, std::string question_id, std::optional<std::string> answer,
                         AuditEntry by_whom);
  // Null unless that session has a question waiting. It is for a link, whose holder is no caller.
  [[nodiscard]] std::shared_ptr<SessionActor> find_asking(const std::string& session_id) const;

  // Repeats the work for as long as it finds no owner, as while one drains or has just died.
  Task<> wait_out_handover(std::function<Task<>()> work);
  // The replica that must serve the session's sockets and uploads. It is empty for this one, which then owns
  // it.
  Task<std::string> claim_or_locate(SessionRecord session, bool prefers_here);
  // The same for a user's browser. The sessions in its tab are owned there too.
  Task<std::string> home_of_browser(std::string browser_id);
  // As GET /api/browsers describes them, in order of id.
  Task<std::vector<Json>> connected_browsers(CallerId caller);

  // It stays in memory while it is held. Throws session_moved if another replica owns it.
  Task<std::shared_ptr<SessionActor>> actor_for(SessionRecord session);
  UserBrowsers& browsers() { return browsers_; }
  // The function is called when a session has committed a webhook's delivery.
  void on_deliveries(std::function<void()> function) { context_.on_deliveries = std::move(function); }

  EventReader read_events(SessionKey session, std::int64_t after_id);
  // The data of the turn's "done"; nothing at the deadline, on a stop, or when the gateway stops.
  Task<std::optional<std::string>> wait_for_done(TurnRecord turn, Deadline deadline, std::stop_token stop);

 private:
  struct KeysInFlight {
    std::set<std::pair<CallerId, std::string>> keys;  // a caller and its Idempotency-Key
    Signal landed;
  };

  using Submission = std::function<Task<TurnRecord>()>;

  Task<TurnRecord> submit_once(const TurnRequest& request, Submission submission);
  Task<std::optional<TurnRecord>> find_earlier(CallerId caller, Idempotency idempotency);
  Task<TurnRecord> submit_to_new_session(const TurnRequest& request);
  Task<CommandResult> obey(Order order);
  Task<TurnRecord> obey_submit(SessionRecord session, command::Submit submit, bool is_repeat);
  Task<> put_away(std::shared_ptr<SessionActor> actor, Deadline deadline, std::stop_token hurry);
  [[nodiscard]] bool is_here(SessionKey session) const;
  void refuse_turn_if_stopping() const;
  Task<TurnRecord> enqueue(SessionRecord session, TurnRequest request, bool is_first);
  Task<> erase_loaded(std::shared_ptr<SessionActor> actor);
  void refuse_if_full(const Caller& caller, const SandboxPool& pool) const;

  // In sessions_routing.cpp.
  Task<CommandResult> at_owner(SessionRecord session, Command command, std::string first_choice = "");
  Task<std::string> locate(const SessionRecord& session, std::string first_choice);
  Task<> try_order(Order& order, std::string& first_choice, CommandResult& result);
  Task<CommandResult> send_order(std::string replica_id, Order order);
  Task<Json> take_order(std::string sender, Json order);
  Task<> adopt(SessionRecord session);

  // In sessions_lists.cpp.
  void share_lists();
  using List = Task<Json> (Sessions::*)(Json request);
  Task<Json> gather(std::string name, List list, Json request);
  Task<Json> approvals_here(Json caller);
  Task<Json> questions_here(Json caller);
  Task<Json> browsers_here(Json caller);
  Task<Json> sandboxed_here(Json sessions);

  [[nodiscard]] std::vector<IdleSandbox> idle_sandboxes() override;
  [[nodiscard]] int count_returning(SandboxKind kind) const override;
  void preempt(SandboxKind kind, const CallerId& caller) override;

  SessionStore& store_;
  Workspaces& workspaces_;
  Ledger& ledger_;
  StorageQuota& quota_;
  Cluster& cluster_;
  EventFeed feed_;
  EventRelay relay_;
  UserBrowsers browsers_;
  ActorContext context_;
  WeakRegistry<SessionKey, SessionActor> actors_;
  std::shared_ptr<KeysInFlight> keys_in_flight_ = std::make_shared<KeysInFlight>();
  bool stopping_ = false;
  std::stop_source has_stopped_;
};

}  // namespace glovebox::gateway

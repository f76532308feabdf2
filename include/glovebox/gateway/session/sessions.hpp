#pragma once

#include <set>

#include "glovebox/gateway/files/workspaces.hpp"
#include "glovebox/gateway/session/actor.hpp"

namespace glovebox::gateway {

struct SessionActivity {
  bool running = false;
  bool has_sandbox = false;
};

// Every session, as the routes see them. Failures are Errors with the API's codes.
class Sessions {
 public:
  Sessions(Executor executor, SessionStore& store, Workspaces& workspaces, SandboxPool& pool,
           MachineContext machine);

  // Ends the turns that the last gateway left unfinished.
  Task<> recover();
  // Ends every turn, saves every browser, and closes every reader.
  Task<> stop();

  Task<SessionRecord> create(std::string caller, SessionSettings settings);
  // Another caller's session is not found either.
  Task<SessionRecord> find(std::string caller, std::string session_id);
  [[nodiscard]] SessionActivity activity(SessionKey session) const;

  // Queues a turn, in a new session if no id is given, or joins the turn that has its Idempotency-Key.
  Task<TurnRecord> submit(std::string caller, std::optional<std::string> session_id, TurnRequest request);
  Task<std::optional<TurnRecord>> cancel(SessionRecord session, std::string turn_id);
  Task<> suspend(SessionRecord session);
  Task<> erase(SessionRecord session);

  EventReader read_events(SessionKey session, std::int64_t after_id) { return feed_.read(session, after_id); }
  // The data of the turn's "done"; nothing at the deadline or on a stop.
  Task<std::optional<std::string>> wait_for_done(TurnRecord turn, Deadline deadline, std::stop_token stop);

 private:
  struct KeysInFlight {
    std::set<std::pair<std::string, std::string>> keys;  // a caller and its Idempotency-Key
    Signal landed;
  };

  Task<std::shared_ptr<SessionActor>> actor_for(SessionRecord session);
  Task<TurnRecord> submit_once(std::string caller, std::optional<std::string> session_id,
                               TurnRequest request);
  Task<TurnRecord> enqueue(SessionRecord session, TurnRequest request);
  void refuse_if_stopping() const;
  void refuse_if_full() const;
  void make_room();

  SessionStore& store_;
  Workspaces& workspaces_;
  SandboxPool& pool_;
  EventFeed feed_;
  ActorContext context_;
  WeakRegistry<SessionKey, SessionActor> actors_;
  std::shared_ptr<KeysInFlight> keys_in_flight_ = std::make_shared<KeysInFlight>();
  bool stopping_ = false;
};

}  // namespace glovebox::gateway

#pragma once

#include <spdlog/common.h>

#include <functional>
#include <memory>

#include "glovebox/gateway/cluster/membership.hpp"
#include "glovebox/gateway/recordings/recordings.hpp"
#include "glovebox/gateway/sandbox/pools.hpp"
#include "glovebox/gateway/session/event_feed.hpp"
#include "glovebox/gateway/session/live_view.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/gateway/session/shell.hpp"
#include "glovebox/gateway/session/user_browser.hpp"

namespace glovebox::gateway {

// What all actors share. It must outlive them.
struct ActorContext {
  Executor executor;
  SessionStore& store;
  Recordings& recordings;
  EventFeed& feed;
  SandboxPools& pools;
  Workspaces& workspaces;
  UserBrowsers& browsers;
  Audit& audit;
  Membership& members;
  MachineContext machine;
  std::function<void()> on_deliveries;  // some were committed
};

SandboxPool& pool_for(const SessionSettings& settings, SandboxPools& pools);

// Does a session's I/O: it feeds the machine, commits what comes out, and only then reveals and sends it.
// It holds itself in memory while it has a turn or a sandbox.
class SessionActor final : public DoorSession, public std::enable_shared_from_this<SessionActor> {
 public:
  SessionActor(ActorContext context, SessionRecord session);

  // Waits until the session is loaded. Throws not_found, storage_failed or session_moved.
  Task<> load();
  // Null while it is not loaded.
  [[nodiscard]] const SessionMachine* machine() const { return machine_.get(); }

  [[nodiscard]] LiveView& live_view() { return live_view_; }
  // Set once it was deleted, its key was revoked, or it has moved.
  [[nodiscard]] const std::optional<Error>& why_closed() const { return closed_; }

  // Where its sandboxes come from.
  [[nodiscard]] SandboxPool& pool() const { return pool_; }

  // Gives the machine a message. Throws what the machine throws, or why it is not loaded.
  void tell(const std::function<void(SessionMachine&)>& message);
  // The same for a message that nobody waits for. It is dropped if the session is closed or not loaded, and
  // its effects wait out a failure of the database.
  void notify(const std::function<void(SessionMachine&)>& message);
  // After a failure of the database, gives the next try a moment to work.
  Task<> wait_for_storage();
  // Waits until all that it was told so far is committed. Throws storage_failed.
  Task<> committed();
  // Waits until the sandboxes that it has now are gone.
  Task<> sandbox_gone();
  // For a gateway that is stopping. SessionMachine says what these two do.
  void drain();
  void pause();
  // It does not count as idle while the result is held.
  [[nodiscard]] std::unique_ptr<OnExit> keep_busy();
  Task<> wait_until_idle(Deadline deadline, std::stop_token stop);
  // Ends its turns at once. From then on it answers with `reason`.
  void abort(const Outcome& outcome, Error reason);
  // For a session that another replica has, or will have: drops its sandbox, and commits nothing more.
  void give_up();

  // A DevTools client's hold on the browser, which ends with `held` or at the stop.
  struct Attachment {
    std::shared_ptr<OnExit> held;
    std::stop_token ended;
    CallBack call_back;
  };
  // Starts the browser if need be. Throws what the machine throws, or why no sandbox came.
  Task<Attachment> attach(Caller caller);

  [[nodiscard]] const SessionRecord& session() const override { return session_; }
  std::optional<ModelGrant> grant_model_call() override;
  [[nodiscard]] bool goes_on(const std::string& turn_id) const override {
    return machine_ && machine_->goes_on(turn_id);
  }
  void add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage) override;
  void stop_at_limit(const std::string& turn_id, const Error& limit) override;
  void note_saved_file(const std::string& path) override;
  [[nodiscard]] std::optional<std::string> one_time_code(const std::string& name) const override;
  Task<mcp::ToolResult> run_open_call(door::shell::ActionHandler act) override;
  [[nodiscard]] bool shell_has_web() const override { return shell_.has_web(); }
  Task<Json> find_recording(std::string site) override;
  Task<Json> find_near_recordings(std::string site) override;
  Task<> put_state_part(std::int64_t number, std::string bytes) override {
    return context_.store.put_state_part(session_, number, std::move(bytes));
  }
  Task<std::optional<std::string>> find_state_part(std::int64_t number) override {
    return context_.store.find_state_part(session_, number);
  }
  [[nodiscard]] EgressPolicy egress_policy() const override { return egress_policy_; }
  [[nodiscard]] std::stop_token egress_changes() const override { return egress_changes_.get_token(); }
  Task<std::optional<CallBack>> connect_to_own_server(std::uint16_t port) override;
  [[nodiscard]] bool may_act() const override { return context_.members.holds_lease(); }
  [[nodiscard]] SecretMask mask() const override {
    return machine_ ? machine_->settings().mask() : SecretMask();
  }
  void report(const char* kind, const std::string& message) override;

 private:
  [[nodiscard]] Turn* turn() const { return machine_ ? machine_->turn() : nullptr; }
  void react();
  void release_sandbox();
  void log_sandbox(spdlog::level::level_enum level, std::string_view message, const Sandbox& sandbox) const;
  void follow_turn_in_tab();
  void hear_agent(door::FromAgent message, std::size_t bytes);
  [[nodiscard]] Task<> read_head(Error interruption);
  Task<> caught_up();
  Task<> wait_for_lease();
  Task<SessionMemory> load_memory(std::stop_token released);
  Task<ScriptAccount> account_of_script();
  Task<bool> store(const Changes& changes);
  static Task<> commit_effects(std::shared_ptr<SessionActor> self);
  static Task<> release_shell(std::shared_ptr<SessionActor> self);
  static Task<> recover(std::shared_ptr<SessionActor> self);
  static Task<> serve_sandbox(std::shared_ptr<SessionActor> self, std::stop_token released);

  ActorContext context_;
  SessionRecord session_;
  SandboxPool& pool_;
  std::unique_ptr<SessionMachine> machine_;
  std::shared_ptr<SessionActor> keep_alive_;
  bool loading_ = false;
  std::optional<Error> closed_;
  std::optional<Error> storage_failure_;  // until a commit or a load works
  bool is_draining_ = false;
  int kept_busy_ = 0;

  bool committing_ = false;
  std::uint64_t commits_begun_ = 0;
  std::uint64_t commits_made_ = 0;
  std::uint64_t commits_given_up_ = 0;

  int sandbox_number_ = 0;
  std::shared_ptr<Sandbox> sandbox_;
  std::weak_ptr<Sandbox> last_sandbox_;
  std::stop_source sandbox_released_;
  LiveView live_view_;
  std::optional<Error> sandbox_refusal_;
  bool sandbox_has_session_ = false;
  std::stop_source attachments_ended_;
  int attachments_ended_before_ = 0;
  Shell shell_;  // it goes when the sandbox does
  std::string turn_of_near_recordings_;
  std::string workspace_call_id_;
  std::stop_source workspace_call_stop_;
  std::shared_ptr<UserBrowser> browser_;  // while a turn of a session in a tab runs
  std::string browser_turn_id_;
  int browser_turn_losses_ = 0;
  EgressPolicy egress_policy_;
  std::stop_source egress_changes_;
  Deadline timer_deadline_ = kNever;
  Timer timer_;
  Signal changed_;
};

}  // namespace glovebox::gateway

#include "glovebox/gateway/session/actor.hpp"

#include <spdlog/spdlog.h>

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "reporting.hpp"
#include "workspace_tools.hpp"

namespace glovebox::gateway {
namespace {

// So much may wait for a commit before the agent is made to wait too.
constexpr std::size_t kMaxUncommittedBytes = std::size_t{256} * 1024;
constexpr auto kTimeToRestore = std::chrono::seconds(120);

}  // namespace

SandboxPool& pool_for(const SessionSettings& settings, SandboxPools& pools) {
  return settings.is_in_tab() ? pools.tabs : pools.browsers;
}

SessionActor::SessionActor(ActorContext context, SessionRecord session)
    : context_(std::move(context)),
      session_(std::move(session)),
      pool_(pool_for(session_.settings.get<SessionSettings>(), context_.pools)),
      shell_(context_.executor, context_.pools.shells, context_.workspaces, session_.key),
      timer_(context_.executor) {}

Task<> SessionActor::load() {
  while (loading_) co_await changed_.wait();
  if (machine_ || closed_ || storage_failure_) co_return;
  const Error interruption(ErrorCode::kGatewayStopped, "The gateway stopped.");
  co_await read_head(interruption);
}

Task<> SessionActor::read_head(Error interruption) {
  loading_ = true;
  const OnExit loaded([self = shared_from_this()] {
    self->loading_ = false;
    self->changed_.notify();
  });
  if (context_.members.is_shared() && !std::exchange(session_.lease.is_unused, false))
    session_.lease = co_await context_.members.store().claim(session_.key);
  const auto head = co_await context_.store.load_head(session_.key);
  if (!head) closed_ = Error(ErrorCode::kNotFound, "The session was deleted.");
  if (!head || closed_) co_return;
  context_.feed.advance(session_.key, head->last_event_id);
  machine_ = std::make_unique<SessionMachine>(*head, interruption, context_.machine);
  storage_failure_.reset();
  if (is_draining_) machine_->pause();
  react();
}

void SessionActor::tell(const std::function<void(SessionMachine&)>& message) {
  if (storage_failure_) throw Error(*storage_failure_);
  if (closed_) throw Error(*closed_);
  if (!machine_) throw Error(ErrorCode::kInternal, "The session is not loaded.");
  message(*machine_);
  react();
  // A store may refuse a commit without waiting, and committed() would then find nothing to wait for.
  if (!machine_ && storage_failure_) throw Error(*storage_failure_);
}

void SessionActor::notify(const std::function<void(SessionMachine&)>& message) {
  if (!machine_ || closed_) return;
  message(*machine_);
  react();
}

Task<> SessionActor::wait_for_storage() {
  const Deadline deadline = after(4 * kStorageRetryPause);
  for (bool in_time = true; in_time && storage_failure_;) in_time = co_await changed_.wait(deadline);
}

Task<> SessionActor::committed() {
  const std::uint64_t wanted = commits_begun_ + (machine_ && machine_->has_effects() ? 1 : 0);
  const std::uint64_t given_up_before = commits_given_up_;
  while (commits_made_ < wanted && commits_given_up_ == given_up_before && !storage_failure_)
    co_await changed_.wait();
  if (commits_made_ < wanted || commits_given_up_ != given_up_before)
    throw storage_failure_.value_or(
        closed_.value_or(Error(ErrorCode::kStorageFailed, "The gateway's database failed. Try again.")));
}

// Like committed(), but it keeps waiting through a storage failure that may pass.
Task<> SessionActor::caught_up() {
  const std::uint64_t given_up_before = commits_given_up_;
  const std::uint64_t wanted = commits_begun_ + (machine_ && machine_->has_effects() ? 1 : 0);
  while (commits_made_ < wanted && commits_given_up_ == given_up_before) co_await changed_.wait();
}

// A replica that was paused must learn whether the session is still its own before anything acts.
Task<> SessionActor::wait_for_lease() {
  while (!may_act() && machine_) co_await context_.members.changed().wait();
}

Task<SessionMemory> SessionActor::load_memory(std::stop_token released) {
  for (;;) {
    try {
      co_return co_await context_.store.load_memory(session_);
    } catch (const Error& failure) {
      if (!may_pass(failure) || released.stop_requested()) throw;
    }
    co_await sleep_for(kStorageRetryPause, released);
  }
}

Task<> SessionActor::sandbox_gone() {
  const int number = sandbox_number_;
  while (number != 0 && sandbox_number_ == number) co_await changed_.wait();
  if (const auto sandbox = last_sandbox_.lock()) co_await pool_.wait_until_gone(sandbox);
  co_await shell_.wait_until_quiet();
}

void SessionActor::drain() {
  is_draining_ = true;
  if (machine_) machine_->drain();
  react();
}

void SessionActor::pause() {
  is_draining_ = true;
  if (machine_) machine_->pause();
  react();
}

std::unique_ptr<OnExit> SessionActor::keep_busy() {
  ++kept_busy_;
  return std::make_unique<OnExit>([self = shared_from_this()] {
    --self->kept_busy_;
    self->changed_.notify();
  });
}

Task<> SessionActor::wait_until_idle(Deadline deadline, std::stop_token stop) {
  for (bool in_time = true; in_time && (loading_ || kept_busy_ > 0 || (machine_ && machine_->is_busy()));)
    in_time = co_await changed_.wait(deadline, stop);
}

void SessionActor::abort(const Outcome& outcome, Error reason) {
  closed_ = std::move(reason);
  if (machine_) machine_->abort(outcome);
  live_view_.changed().notify();
  react();
}

void SessionActor::give_up() {
  closed_ = session_moved();
  storage_failure_.reset();
  ++commits_given_up_;
  machine_.reset();
  live_view_.changed().notify();
  changed_.notify();
  react();
}

std::optional<ModelGrant> SessionActor::grant_model_call() {
  return machine_ ? machine_->grant_model_call() : std::nullopt;
}

void SessionActor::add_usage(const std::string& turn_id, const ModelName& model, const Usage& usage) {
  if (Turn* running = turn(); running != nullptr && running->id() == turn_id)
    running->add_usage(model, usage);
  react();
}

void SessionActor::stop_at_limit(const std::string& turn_id, const Error& limit) {
  if (machine_) machine_->stop_at_limit(turn_id, limit);
  react();
}

std::optional<std::string> SessionActor::one_time_code(const std::string& name) const {
  return machine_ ? machine_->one_time_code(name) : std::nullopt;
}

Task<mcp::ToolResult> SessionActor::run_open_call(door::shell::ActionHandler act) {
  WorkspaceCall call;
  tell([&call](SessionMachine& machine) {
    if (!machine.is_busy()) throw Error(ErrorCode::kNotGranted, "No call to a command or a file is open.");
    call = machine.turn()->claim_workspace_call();
  });
  workspace_call_id_ = call.call_id;
  workspace_call_stop_ = std::stop_source();
  const std::stop_token stop = workspace_call_stop_.get_token();
  co_await caught_up();
  if (stop.stop_requested()) throw Error(ErrorCode::kCancelled, "Not run: the turn was stopped.");
  const auto account = [this] { return account_of_script(); };
  const WorkspaceAccess access{
      shared_from_this(), shell_, context_.workspaces, context_.machine.config, call.has_web,
      std::move(act),     account};
  co_return co_await run_workspace_tool(access, call.name, std::move(call.arguments), stop);
}

// The last action's result comes on the control socket, and so may be read after the script has ended.
Task<ScriptAccount> SessionActor::account_of_script() {
  const Deadline deadline = after(kAgentGrace);
  for (bool in_time = true; in_time && turn() != nullptr && turn()->has_open_action();)
    in_time = co_await changed_.wait(deadline);
  const ScriptAccount* account = turn() != nullptr ? turn()->script_account() : nullptr;
  co_return account != nullptr ? *account : ScriptAccount();
}

Task<Json> SessionActor::find_recording(std::string site) {
  if (turn() == nullptr) throw Error(ErrorCode::kNotGranted, "The session has no turn.");
  return context_.recordings.store().use(turn()->recording_key(site));
}

// Once in a turn, as it may cost a call to a provider.
Task<Json> SessionActor::find_near_recordings(std::string site) {
  if (turn() == nullptr) throw Error(ErrorCode::kNotGranted, "The session has no turn.");
  const RecordingKey key = turn()->recording_key(site);
  if (std::exchange(turn_of_near_recordings_, turn()->id()) == turn()->id()) co_return Json::array();
  co_return co_await context_.recordings.near(key, turn()->request().caller);
}

Task<SessionActor::Attachment> SessionActor::attach(Caller caller) {
  if (machine_ && machine_->is_saving()) co_await sandbox_gone();
  int number = 0;
  tell([&](SessionMachine& machine) { number = machine.attach(caller); });
  const std::stop_token ended = attachments_ended_.get_token();
  const auto held = std::make_shared<OnExit>([weak = weak_from_this(), ended, number] {
    const auto self = weak.lock();
    if (self && !ended.stop_requested())
      self->notify([number](SessionMachine& machine) { machine.detach(number); });
  });
  sandbox_refusal_.reset();
  while (!sandbox_has_session_ && !ended.stop_requested()) co_await changed_.wait(kNever, ended);
  co_await caught_up();  // and so the sandbox has been sent its session
  const auto sandbox = sandbox_;
  const Sandbox::CallBackOrder order = [](const std::string& id) {
    return door::encode_to_agent(door::to_agent::Lend{id});
  };
  std::optional<CallBack> call_back;
  if (sandbox && !ended.stop_requested())
    call_back = co_await sandbox->ask_to_call_back(order, after(kTimeToRestore));
  if (!call_back)
    throw sandbox_refusal_.value_or(
        Error(ErrorCode::kSandboxUnavailable,
              "The session's browser went before the client could attach. Try again."));
  co_return Attachment{held, ended, std::move(*call_back)};
}

// A command could otherwise pass for the site that a secret is for.
Task<std::optional<CallBack>> SessionActor::connect_to_own_server(std::uint16_t port) {
  if (!machine_ || machine_->settings().secrets.value_or(PageSecrets()).are_for_localhost())
    co_return std::nullopt;
  co_return co_await shell_.connect(port);
}

void SessionActor::report(const char* kind, const std::string& message) {
  if (machine_) machine_->report(kind, message);
  react();
}

void SessionActor::note_saved_file(const std::string& path) {
  if (turn() != nullptr) turn()->note_saved_file(path);
  react();
}

// Brings the sandbox, its connections, the timer and the database into line with the machine.
void SessionActor::react() {
  const auto self = shared_from_this();
  if (std::string loss = machine_ ? machine_->take_loss() : ""; !loss.empty() && sandbox_) {
    metrics::kSandboxFailures.add({{"during", "session"}});
    sandbox_->blame(mask().in_text(loss));
  }
  if (turn() == nullptr || !turn()->awaits(workspace_call_id_)) workspace_call_stop_.request_stop();
  if (const int wanted = machine_ ? machine_->sandbox_number() : 0; wanted != sandbox_number_) {
    release_sandbox();
    sandbox_number_ = wanted;
    if (wanted != 0) spawn(context_.executor, serve_sandbox(self, sandbox_released_.get_token()));
  }
  follow_turn_in_tab();
  if (const int ended = machine_ ? machine_->attachments_ended() : -1;
      std::exchange(attachments_ended_before_, ended) != ended)
    std::exchange(attachments_ended_, std::stop_source()).request_stop();
  live_view_.set_state(sandbox_number_ != 0, machine_ && machine_->is_taken_over());
  const EgressPolicy nowhere{.key_domains = std::vector<std::string>()};
  if (EgressPolicy policy = machine_ ? machine_->egress_policy() : nowhere; policy != egress_policy_) {
    egress_policy_ = std::move(policy);
    std::exchange(egress_changes_, std::stop_source()).request_stop();
  }
  if (const Deadline deadline = machine_ ? machine_->next_deadline() : kNever; deadline != timer_deadline_) {
    timer_deadline_ = deadline;
    timer_.set(deadline, [this] {
      timer_deadline_ = kNever;
      machine_->time_passed();
      react();
    });
  }
  if (machine_ && machine_->has_effects() && !std::exchange(committing_, true))
    spawn(context_.executor, commit_effects(self));
  keep_alive_ = sandbox_number_ != 0 || timer_deadline_ != kNever ? self : nullptr;
  if (machine_ && machine_->idle_since() != kNever) context_.pools.note_idle();
}

void SessionActor::follow_turn_in_tab() {
  const Turn* running = machine_ && machine_->settings().is_in_tab() ? turn() : nullptr;
  const std::string turn_id = running != nullptr ? running->id() : "";
  // A new sandbox claims the browser anew, which ends what the lost one had asked of it.
  const int losses = running != nullptr ? running->losses().counted + running->losses().resumes : 0;
  if (std::exchange(browser_turn_losses_, losses) == losses && turn_id == browser_turn_id_) return;
  if (browser_) std::exchange(browser_, nullptr)->release(browser_turn_id_);
  browser_turn_id_ = turn_id;
  if (running == nullptr) return;

  const TurnRequest& request = running->request();
  Json host_lists = Json::array();
  for (const auto& list : {request.caller.key->terms.allowed_domains, request.settings.allowed_domains}) {
    if (list) host_lists.push_back(*list);
  }
  const auto later = [weak = weak_from_this()](const std::function<void(SessionMachine&)>& message) {
    if (const auto self = weak.lock()) self->notify(message);
  };
  const std::string browser_id = request.settings.browser.value_or("");
  browser_ = context_.browsers.find_or_make(browser_id, context_.executor, browser_id);
  browser_->claim({session_.session_id, turn_id, std::move(host_lists),
                   [later, turn_id] { later([&](SessionMachine& machine) { machine.tab_ready(turn_id); }); },
                   [later, turn_id](const Outcome& outcome) {
                     later([&](SessionMachine& machine) { machine.stop_turn(turn_id, outcome); });
                   },
                   [weak = weak_from_this()](std::string message) {
                     if (const auto self = weak.lock(); self && self->sandbox_)
                       self->sandbox_->send(std::move(message));
                   }});
}

// What is for the user's browser or the live view changes no state, and so waits for no commit.
void SessionActor::hear_agent(door::FromAgent message, std::size_t bytes) {
  if (auto* relayed = std::get_if<door::Relayed>(&message);
      relayed != nullptr && machine_->settings().is_in_tab()) {
    if (browser_) browser_->relay_from_agent(browser_turn_id_, std::move(*relayed));
    return;
  }
  const auto* live = std::get_if<door::from_agent::Live>(&message);
  if (live != nullptr && live_view_.hear_agent(*live)) return;
  machine_->agent_said(std::move(message), bytes);
  react();
}

void SessionActor::release_sandbox() {
  std::exchange(sandbox_released_, std::stop_source()).request_stop();
  changed_.notify();
  if (shell_.is_in_use()) spawn(context_.executor, release_shell(shared_from_this()));
  if (!sandbox_) return;
  sandbox_has_session_ = false;
  live_view_.use_browser(nullptr);
  log_sandbox(spdlog::level::debug, "sandbox released", *sandbox_);
  last_sandbox_ = sandbox_;
  pool_.give_back(std::exchange(sandbox_, nullptr));
}

void SessionActor::log_sandbox(spdlog::level::level_enum level, std::string_view message,
                               const Sandbox& sandbox) const {
  log_event(level, message,
            {{"session_id", session_.session_id},
             {"sandbox_id", sandbox.id()},
             {"trace_id", turn() != nullptr ? turn()->request().trace_id : ""}});
}

Task<> SessionActor::release_shell(std::shared_ptr<SessionActor> self) {
  co_await self->shell_.release();
}

// Tries again for as long as the failure may pass, so that the session stands still and loses nothing.
// Changes that hold a new turn are given up instead: its caller is refused, and must not find that it ran
// later.
Task<bool> SessionActor::store(const Changes& changes) {
  for (;;) {
    try {
      if (!changes.empty()) co_await context_.store.commit(session_, changes);
      storage_failure_.reset();
      co_return true;
    } catch (const Error& failure) {
      storage_failure_ = failure;
      if (!may_pass(failure) || !changes.turns.empty() || !machine_ || machine_->has_uncommitted_turns())
        co_return false;
    }
    changed_.notify();
    co_await sleep_for(kStorageRetryPause);
  }
}

Task<> SessionActor::commit_effects(std::shared_ptr<SessionActor> self) {
  while (self->machine_ && self->machine_->has_effects()) {
    Effects effects = self->machine_->take_effects();
    const std::stop_token released = self->sandbox_released_.get_token();
    const std::uint64_t number = ++self->commits_begun_;
    effects.changes.number = static_cast<std::int64_t>(number);
    const bool is_stored = co_await self->store(effects.changes);
    if (!is_stored) {
      // What is in memory is now ahead of the log, so it is thrown away and read again.
      ++self->commits_given_up_;
      self->commits_begun_ = self->commits_made_;
      self->machine_.reset();
      self->react();
      spawn(self->context_.executor, recover(self));
      break;
    }
    if (!self->may_act()) co_await self->wait_for_lease();
    self->commits_made_ = number;
    for (const AuditEntry& entry : effects.audit) self->context_.audit.record(entry);
    for (NewRecording& recording : effects.recordings)
      self->context_.recordings.store().put(std::move(recording));
    if (!effects.changes.deliveries.empty() && self->context_.on_deliveries) self->context_.on_deliveries();
    for (const StoredEvent& event : effects.changes.events) {
      if (self->browser_) self->browser_->announce(event);
    }
    self->context_.feed.publish(self->session_.key, std::move(effects.changes.events));
    if (!released.stop_requested()) {
      for (std::string& message : effects.to_agent) self->sandbox_->send(std::move(message));
    }
    report_endings(self->session_.session_id, effects);
    self->changed_.notify();
  }
  self->committing_ = false;
  self->changed_.notify();
}

Task<> SessionActor::recover(std::shared_ptr<SessionActor> self) {
  const Error interruption(ErrorCode::kStorageFailed, "The gateway's database failed.");
  while (!self->machine_ && !self->closed_) {
    co_await sleep_for(kStorageRetryPause);
    try {
      co_await self->read_head(interruption);
    } catch (const Error& failure) {
      self->storage_failure_ = failure;
      if (failure.code() == ErrorCode::kSessionMoved || failure.code() == ErrorCode::kNotFound)
        self->give_up();
    }
  }
}

Task<> SessionActor::serve_sandbox(std::shared_ptr<SessionActor> self, std::stop_token released) {
  try {
    if (released.stop_requested()) co_return;
    SandboxClaim claim{
        self->session_.owner, [self, released](int position) {
          if (released.stop_requested()) return;
          self->notify([position](SessionMachine& machine) { machine.sandbox_queued(position); });
        }};
    const auto sandbox = co_await self->pool_.acquire(released, std::move(claim));
    if (released.stop_requested()) {
      self->pool_.give_back(sandbox);
      co_return;
    }
    self->sandbox_ = sandbox;
    sandbox->admit(self);
    self->log_sandbox(spdlog::level::info, "sandbox attached", *sandbox);
    co_await self->caught_up();
    SessionMemory memory = co_await self->load_memory(released);
    if (released.stop_requested()) co_return;
    if (memory.browser_state_is_lost)
      self->log_sandbox(spdlog::level::warn, "storage_key does not open the browser state", *sandbox);
    self->machine_->sandbox_ready(std::exchange(memory, {}));
    self->sandbox_has_session_ = true;
    self->changed_.notify();
    self->react();
    if (!released.stop_requested() && !self->machine_->settings().is_in_tab())
      self->live_view_.use_browser([sandbox](std::string message) { sandbox->send(std::move(message)); });

    for (std::size_t uncommitted = 0; !released.stop_requested();) {
      const auto message = co_await sandbox->receive();
      if (!message) break;
      door::FromAgent parsed;
      const std::function<void()> parse = [&] { parsed = door::parse_from_agent(*message); };
      co_await run_by_size(message->size(), parse);
      if (!self->may_act()) co_await self->wait_for_lease();
      if (released.stop_requested()) break;
      self->hear_agent(std::move(parsed), message->size());
      uncommitted += message->size();
      if (uncommitted < kMaxUncommittedBytes) continue;
      co_await self->caught_up();
      uncommitted = 0;
    }
    if (released.stop_requested()) co_return;
    const std::string cause = co_await sandbox->explain_loss();
    self->log_sandbox(spdlog::level::warn, "the sandbox " + cause, *sandbox);
    if (!released.stop_requested()) self->machine_->sandbox_lost("The sandbox " + cause + ".");
  } catch (const Error& cause) {
    self->sandbox_refusal_ = cause;
    if (!released.stop_requested()) self->machine_->sandbox_refused(cause);
  }
  self->react();
}

}  // namespace glovebox::gateway

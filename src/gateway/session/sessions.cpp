#include "glovebox/gateway/session/sessions.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {
namespace {

constexpr double kRetryAfterSeconds = 5;

using Message = std::function<void(SessionMachine&)>;

Error stopping_error() {
  return {ErrorCode::kNoCapacity, "The gateway is stopping. Try again when it is back."};
}

bool is_at_work(const SessionActor& actor) {
  return actor.machine() != nullptr &&
         (actor.machine()->is_busy() || actor.machine()->is_taken_over() || actor.machine()->is_attached());
}

}  // namespace

Sessions::Sessions(Executor executor, SessionStore& store, Recordings& recordings, Workspaces& workspaces,
                   SandboxPools& pools, Audit& audit, Ledger& ledger, StorageQuota& quota, Cluster& cluster,
                   MachineContext machine)
    : store_(store),
      workspaces_(workspaces),
      ledger_(ledger),
      quota_(quota),
      cluster_(cluster),
      feed_(store),
      relay_(executor, cluster, feed_, [this](SessionKey session) { return is_here(session); }),
      context_{std::move(executor), store,     recordings, feed_,           pools,
               workspaces,          browsers_, audit,      cluster.members, std::move(machine)} {
  pools.reclaim_from(*this);
  cluster.peers.on("order", [this](std::string sender, Json order) {
    return take_order(std::move(sender), std::move(order));
  });
  share_lists();
  workspaces.is_waited_for = [this](SessionKey session) {
    const auto actor = actors_.find(session);
    const Turn* turn = actor && actor->machine() != nullptr ? actor->machine()->turn() : nullptr;
    return turn != nullptr && !turn->stopping();
  };
}

Task<> Sessions::recover() {
  const std::vector<SessionRecord> interrupted = co_await store_.sessions_with_unfinished_turns();
  for (const SessionRecord& session : interrupted) co_await actor_for(session);
}

Task<> Sessions::drain(Deadline deadline, std::stop_token hurry) {
  stopping_ = true;
  const auto actors = actors_.all();
  const IndexedTask put_one_away = [&](std::size_t at) { return put_away(actors[at], deadline, hurry); };
  co_await run_side_by_side(actors.size(), actors.size(), put_one_away);
}

Task<> Sessions::put_away(std::shared_ptr<SessionActor> actor, Deadline deadline, std::stop_token hurry) {
  actor->drain();
  try {
    co_await actor->wait_until_idle(deadline, hurry);
    actor->pause();
    co_await actor->sandbox_gone();
    co_await actor->committed();
    if (!cluster_.members.is_shared()) co_return;
    actor->give_up();
    co_await cluster_.members.store().release(actor->session().key);
  } catch (const Error& failure) {
    spdlog::error("the session's last changes were not stored session_id={} {}", actor->session().session_id,
                  failure.what());
  }
}

void Sessions::close() {
  feed_.close_all();
  has_stopped_.request_stop();
  for (const auto& browser : browsers_.all()) browser->disconnect();
}

Task<SessionRecord> Sessions::create(Caller caller, SessionSettings settings, bool is_claimed) {
  caller.require(settings.browser_grant());
  settings.refuse_in_tab(settings);
  settings.fix_browser_defaults(context_.machine.config.browser);
  if (!settings.script && caller.grants.has_any({Grant::kScript, Grant::kShell})) settings.script = true;
  if (settings.is_in_tab()) {
    const std::string browser_id = settings.browser.value_or("");
    const std::vector<Json> connected = co_await connected_browsers(caller.id());
    if (std::ranges::none_of(connected, [&](const Json& one) { return one["browser_id"] == browser_id; })) {
      throw Error(ErrorCode::kNotFound,
                  fmt::format(R"(The "browser" {} is not connected. GET /api/browsers lists those that are.)",
                              quote(browser_id)));
    }
  }
  if (settings.secrets && settings.secrets->names().empty()) settings.secrets.reset();
  co_await quota_.require_room(caller);
  NewSession fields{caller.id(), Json(settings), settings.profile.value_or("")};
  fields.is_claimed = is_claimed;
  if (settings.secrets) fields.secrets = settings.secrets->to_stored();
  co_return co_await store_.create(std::move(fields));
}

Task<SessionRecord> Sessions::find(CallerId caller, std::string session_id) {
  auto session = co_await store_.find(std::move(caller), session_id);
  if (!session) {
    throw Error(
        ErrorCode::kNotFound,
        fmt::format("There is no session {}. Check the session_id, or leave it out to start a new session.",
                    quote(session_id)));
  }
  co_return std::move(*session);
}

Task<TurnRecord> Sessions::submit(std::optional<std::string> session_id, TurnRequest request) {
  if (!session_id) {
    const Submission to_new_session = [&] { return submit_to_new_session(request); };
    co_return co_await submit_once(request, to_new_session);
  }
  const SessionRecord session = co_await find(request.caller.id(), *session_id);
  Command submit = command::Submit{std::move(request)};
  const CommandResult turn = co_await at_owner(session, std::move(submit));
  co_return turn.value_or(TurnRecord());
}

// Requests with one Idempotency-Key go through one at a time, so that only the first finds no turn. Between
// replicas, the database refuses the second.
Task<TurnRecord> Sessions::submit_once(const TurnRequest& request, Submission submission) {
  if (!request.idempotency) co_return co_await submission();
  const Idempotency idempotency = *request.idempotency;
  const CallerId caller = request.caller.id();
  const std::pair key(caller, idempotency.key);
  while (!keys_in_flight_->keys.insert(key).second) co_await keys_in_flight_->landed.wait();
  const OnExit landed([in_flight = keys_in_flight_, key] {
    in_flight->keys.erase(key);
    in_flight->landed.notify();
  });
  for (std::exception_ptr conflict;;) {
    auto earlier = co_await find_earlier(caller, idempotency);
    if (earlier) co_return std::move(*earlier);
    if (conflict) std::rethrow_exception(conflict);
    try {
      co_return co_await submission();
    } catch (const Error& refusal) {
      if (refusal.code() != ErrorCode::kConflict) throw;
      conflict = std::current_exception();
    }
  }
}

Task<std::optional<TurnRecord>> Sessions::find_earlier(CallerId caller, Idempotency idempotency) {
  auto earlier = co_await store_.find_idempotent_turn(caller, idempotency.key);
  if (earlier && earlier->request_hash != idempotency.request_hash) throw reused_idempotency_key();
  co_return earlier;
}

Task<TurnRecord> Sessions::submit_to_new_session(const TurnRequest& request) {
  co_await store_.require_writable();
  Membership& members = cluster_.members;
  const std::string chosen = members.is_shared() ? members.choose_owner() : members.own_id();
  if (chosen == members.own_id()) {
    refuse_if_stopping();
    const SandboxPool& pool = pool_for(request.settings, context_.pools);
    refuse_if_full(request.caller, pool);
    context_.pools.require_obtainable(pool);
  }
  const bool is_claimed = members.is_shared() && chosen == members.own_id() && !request.settings.is_in_tab();
  const SessionRecord session = co_await create(request.caller, request.settings, is_claimed);
  std::exception_ptr refusal;
  try {
    Command submit = command::Submit{request, true};
    const CommandResult turn = co_await at_owner(session, std::move(submit), chosen);
    co_return turn.value_or(TurnRecord());
  } catch (const Error&) {
    refusal = std::current_exception();
  }
  store_.erase_later(session.key);  // the caller gets no id, and so could never use or delete it
  std::rethrow_exception(refusal);
}

Task<TurnRecord> Sessions::obey_submit(SessionRecord session, command::Submit submit, bool is_repeat) {
  if (is_repeat) {
    // Once the session is claimed, no earlier owner can still add the turn.
    const auto actor = co_await actor_for(session);
    co_await actor->committed();
    auto added = co_await store_.find_turn(session.key, submit.request.turn_id);
    if (added) co_return std::move(*added);
  }
  const Submission to_session = [&] { return enqueue(session, std::move(submit.request), submit.is_first); };
  if (submit.is_first) co_return co_await to_session();
  co_return co_await submit_once(submit.request, to_session);
}

Task<TurnRecord> Sessions::enqueue(SessionRecord session, TurnRequest request, bool is_first) {
  if (!is_first) {
    co_await store_.require_writable();
    co_await quota_.require_room(request.caller);
  }
  if (request.spec.tool.empty()) co_await ledger_.catch_up(request.caller);
  const auto actor = co_await actor_for(session);
  if (actor->machine() != nullptr) {
    // The machine would do it on the event loop.
    const SessionSettings settings = actor->machine()->settings().updated_by(request.settings);
    const std::function<void()> mask = [&] { request.mask_words(settings); };
    if (settings.secrets)
      co_await run_by_size(request.spec.intent.size() + request.spec.context.size(), mask);
  }
  TurnRecord turn{.session = session.key, .session_id = session.session_id, .turn_id = request.turn_id};
  const Message submit = [&](SessionMachine& machine) {
    refuse_turn_if_stopping();
    request.caller.require_valid();
    request.caller.require(machine.settings().browser_grant());
    refuse_if_full(request.caller, *actor);
    if (request.spec.tool.empty()) {
      const auto& model = request.settings.model ? request.settings.model : machine.settings().model;
      ledger_.require_room(request.caller, request.caller.model(model, context_.machine.config));
    }
    turn.events_after = machine.last_event_id();
    machine.submit(std::move(request));
  };
  actor->tell(submit);
  co_await actor->committed();
  co_return turn;
}

Task<std::optional<TurnRecord>> Sessions::cancel(SessionRecord session, std::string turn_id) {
  return at_owner(std::move(session), command::Cancel{std::move(turn_id)});
}

Task<> Sessions::suspend(SessionRecord session) {
  const Command suspend = command::Suspend();
  co_await at_owner(std::move(session), suspend);
}

Task<> Sessions::erase(SessionRecord session) {
  const SessionKey key = session.key;
  const Command erase = command::Erase();
  co_await at_owner(std::move(session), erase);
  feed_.close(key);
  co_await store_.purge_erased();
}

Task<bool> Sessions::expire(IdleSession session) {
  const Command erase = command::Erase{session.last_event_id};
  try {
    co_await at_owner(session.record, erase);
  } catch (const Error& refusal) {
    if (refusal.code() != ErrorCode::kConflict && refusal.code() != ErrorCode::kNotFound) throw;
    co_return false;
  }
  co_return true;
}

Task<> Sessions::answer(SessionRecord session, std::string approval_id, bool approve, AuditEntry by_whom) {
  const Command verdict = command::Approve{std::move(approval_id), approve, std::move(by_whom)};
  co_await at_owner(std::move(session), verdict);
}

Task<> Sessions::answer_question(SessionRecord session, std::string question_id,
                                 std::optional<std::string> answer, AuditEntry by_whom) {
  const Command reply = command::Answer{std::move(question_id), std::move(answer), std::move(by_whom)};
  co_await at_owner(std::move(session), reply);
}

Task<CommandResult> Sessions::obey(Order order) {
  if (auto* submit = std::get_if<command::Submit>(&order.command))
    co_return co_await obey_submit(order.session, std::move(*submit), order.is_repeat);
  const auto actor = co_await actor_for(order.session);
  co_await actor->wait_for_storage();
  if (const auto* erase = std::get_if<command::Erase>(&order.command)) {
    if (erase->unless_after_event &&
        (actor->machine() == nullptr || actor->machine()->last_event_id() != erase->unless_after_event))
      throw Error(ErrorCode::kConflict, "The session has been used since.");
    co_await erase_loaded(actor);
    co_return std::nullopt;
  }
  std::optional<std::string> cancelled;
  actor->tell([&](SessionMachine& machine) {
    std::visit(Overloaded{[&](const command::Cancel& cancel) { cancelled = machine.cancel(cancel.turn_id); },
                          [&](const command::Suspend&) { machine.suspend(); },
                          [&](const command::Approve& said) {
                            machine.answer(said.approval_id, said.approves, said.by_whom);
                          },
                          [&](const command::Answer& said) {
                            machine.answer_question(said.question_id, said.answer, said.by_whom);
                          },
                          [](const auto&) {}},
               order.command);
  });
  if (std::holds_alternative<command::Suspend>(order.command)) co_await actor->sandbox_gone();
  co_await actor->committed();
  if (!cancelled) co_return std::nullopt;
  co_return co_await store_.find_turn(order.session.key, *cancelled);
}

Task<> Sessions::erase_loaded(std::shared_ptr<SessionActor> actor) {
  const SessionKey session = actor->session().key;
  const Outcome outcome = Outcome::cancelled("The session was deleted.");
  const Error gone(ErrorCode::kNotFound, "The session was deleted.");
  actor->abort(outcome, gone);
  co_await actor->committed();
  co_await store_.erase(session);
  feed_.close(session);
  co_await actor->sandbox_gone();
  co_await workspaces_.erase(session);
}

Task<> Sessions::end_work_of(std::shared_ptr<const Key> key) {
  // Its streams end last, so that they carry their turns' "done".
  const OnExit end_streams([key] { key->changed.notify(); });
  const Outcome outcome{.status = TurnStatus::kCancelled,
                        .error = Error(ErrorCode::kKeyRevoked, "The key was revoked.")};
  std::vector<std::shared_ptr<SessionActor>> ended;
  for (const auto& actor : actors_.all()) {
    if (actor->session().owner.key_id != key->key_id) continue;
    actor->abort(outcome, Error(ErrorCode::kUnauthenticated, "The key was revoked."));
    ended.push_back(actor);
  }
  for (const auto& actor : ended) {
    co_await actor->wait_for_storage();
    co_await actor->committed();
  }
}

std::shared_ptr<SessionActor> Sessions::find_asking(const std::string& session_id) const {
  for (const auto& actor : actors_.all()) {
    if (actor->session().session_id == session_id && actor->machine() != nullptr &&
        actor->machine()->question() != nullptr)
      return actor;
  }
  return nullptr;
}

EventReader Sessions::read_events(SessionKey session, std::int64_t after_id) {
  EventReader reader = feed_.read(session, after_id);
  relay_.follow(session);
  return reader;
}

Task<std::optional<std::string>> Sessions::wait_for_done(TurnRecord turn, Deadline deadline,
                                                         std::stop_token stop) {
  if (turn.done) co_return turn.done;
  EventReader reader = read_events(turn.session, turn.events_after);
  for (;;) {
    const std::vector<StoredEvent> events = co_await reader.next(deadline, stop);
    for (const StoredEvent& event : events) {
      if (event.name == event::Done::kName && event.turn_id == turn.turn_id) co_return event.data;
    }
    if (!events.empty()) continue;
    if (!reader.is_closed() || stopping_) co_return std::nullopt;
    throw Error(ErrorCode::kNotFound, "The session was deleted.");
  }
}

Task<std::shared_ptr<SessionActor>> Sessions::actor_for(SessionRecord session) {
  if (stopping_ && cluster_.members.is_shared() && !actors_.find(session.key)) {
    co_await cluster_.members.store().release(session.key);
    refuse_turn_if_stopping();
  }
  auto actor = actors_.find_or_make(session.key, context_, session);
  if (stopping_) actor->drain();
  co_await actor->load();
  if (const auto& closed = actor->why_closed(); closed && closed->code() == ErrorCode::kSessionMoved)
    throw session_moved();
  co_return actor;
}

bool Sessions::is_here(SessionKey session) const {
  const auto actor = actors_.find(session);
  return actor && actor->machine() != nullptr;
}

void Sessions::refuse_turn_if_stopping() const {
  if (stopping_ && cluster_.members.has_successor()) throw session_moved();
  refuse_if_stopping();
}

void Sessions::refuse_if_stopping() const {
  if (stopping_) throw stopping_error();
}

void Sessions::refuse_if_full(const Caller& caller, const SessionActor& actor) const {
  if (is_at_work(actor)) return;
  refuse_if_full(caller, actor.pool());
  if (actor.machine() != nullptr && actor.machine()->sandbox_number() == 0)
    context_.pools.require_obtainable(actor.pool());
}

void Sessions::refuse_if_full(const Caller& caller, const SandboxPool& pool) const {
  std::vector<const CallerId*> owners;
  std::vector<const CallerId*> in_pool;
  for (const auto& actor : actors_.all()) {
    if (!is_at_work(*actor)) continue;
    owners.push_back(&actor->session().owner);
    if (&actor->pool() == &pool) in_pool.push_back(owners.back());
  }
  for (const Scope& scope : caller.scopes(context_.machine.config)) {
    const auto own =
        std::ranges::count_if(owners, [&scope](const CallerId* owner) { return scope.id.sees(*owner); });
    if (scope.limits.max_sessions != 0 && own >= scope.limits.max_sessions) {
      throw Error(ErrorCode::kQuotaExceeded,
                  fmt::format("{} has {} sessions at work. Wait for one, or raise {} max_sessions.",
                              scope.who(), own, scope.section),
                  kRetryAfterSeconds);
    }
  }
  const int queue = context_.machine.config.sandbox.queue;
  if (std::ssize(in_pool) < pool.size().max + queue) return;
  Shares shares;
  for (const CallerId* owner : in_pool) shares.add(*owner);
  if (!shares.is_owed_one(caller.id(), pool.size().max + queue)) {
    throw Error(
        ErrorCode::kNoCapacity,
        fmt::format("All {} sandboxes are busy, and {} more sessions are waiting. Try again shortly, or "
                    "raise [sandbox] {} or queue.",
                    pool.size().max, queue, pool.size().max_setting));
  }
}

std::vector<IdleSandbox> Sessions::idle_sandboxes() {
  std::vector<IdleSandbox> idle;
  for (const auto& actor : actors_.all()) {
    const Deadline since = actor->machine() != nullptr ? actor->machine()->idle_since() : kNever;
    if (since != kNever)
      idle.push_back({actor->pool().kind(), since, [actor] { actor->notify(&SessionMachine::suspend); }});
  }
  return idle;
}

int Sessions::count_returning(SandboxKind kind) const {
  return static_cast<int>(std::ranges::count_if(actors_.all(), [kind](const auto& actor) {
    return actor->pool().kind() == kind && actor->machine() != nullptr && actor->machine()->is_saving();
  }));
}

// The newest session has least to lose.
void Sessions::preempt(SandboxKind kind, const CallerId& caller) {
  std::shared_ptr<SessionActor> newest;
  for (const auto& actor : actors_.all()) {
    const bool can = actor->session().owner == caller && actor->pool().kind() == kind &&
                     actor->machine() != nullptr && actor->machine()->can_be_preempted();
    if (can && (!newest || actor->session().key > newest->session().key)) newest = actor;
  }
  if (!newest) return;
  metrics::kPreemptions.add();
  newest->notify(&SessionMachine::preempt);
}

}  // namespace glovebox::gateway

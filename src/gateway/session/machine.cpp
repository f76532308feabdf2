#include "glovebox/gateway/session/machine.hpp"

#include <fmt/format.h>
#include <algorithm>

#include "orders.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kPauseAfterRefusal = std::chrono::seconds(1);
// For a sandbox that is being put away while it still sends large storage.
constexpr auto kTimeToSendParts = std::chrono::seconds(20);
// After so many with no result between them, the pages themselves may be what ends each sandbox.
constexpr int kLossesThatBlameThePages = 3;

SessionSettings stored_settings(const SessionHead& head) {
  auto settings = head.record.settings.get<SessionSettings>();
  if (settings.secrets) settings.secrets = PageSecrets::from_stored(head.secrets);
  return settings;
}

Outcome cannot_go_on() {
  return Outcome::failed(Error(
      ErrorCode::kGatewayStopped,
      "The gateway stopped during the turn, which cannot safely go on: the data is from a backup or an older "
      "version, the machine went down, or the storage key has changed. It may have done more than its events "
      "show. The session is kept: check, and send the next intent."));
}

Outcome timed_out(const Turn& turn) {
  return Outcome::limit(
      Error(ErrorCode::kTimeout,
            fmt::format("The turn did not finish in {} s. Raise timeout_s, or send another intent to go on.",
                        turn.request().timeout_s)));
}

}  // namespace

SessionMachine::SessionMachine(const SessionHead& head, const Error& interruption, MachineContext context)
    : context_(std::move(context)),
      log_(head),
      settings_(stored_settings(head)),
      in_force_{.settings = settings_} {
  for (const UnfinishedTurn& turn : head.unfinished) take_up(turn, interruption);
  advance();
}

void SessionMachine::take_up(const UnfinishedTurn& stored, const Error& interruption) {
  TurnRequest request{.turn_id = stored.turn_id, .spec = stored.request.get<TurnSpec>()};
  std::optional<Outcome> ending;
  if (stored.full_request.is_null()) {
    ending = cannot_go_on();
  } else if (const auto key = context_.find_key(string_member(stored.full_request, "key_id"))) {
    request = request_from_stored(stored.turn_id, stored.full_request);
    request.caller.key = key;
  } else {
    ending = Outcome{.status = TurnStatus::kCancelled,
                     .error = Error(ErrorCode::kKeyRevoked, "The key was revoked.")};
  }
  if (!stored.started) return ending ? end_unstarted(request, *ending) : queue_.push(std::move(request));

  const Turn& turn = turn_.emplace(std::move(request), stored, log_, context_);
  in_force_.caller = turn.request().caller;
  if (!ending && turn.deadline() <= context_.now()) ending = timed_out(turn);
  if (ending) return finish(*ending);
  resume_or_fail(interruption);
}

void SessionMachine::submit(TurnRequest request) {
  queue_.require_room();
  request.settings = settings_.updated_by(request.settings);
  if (const auto reason = request.why_not_granted(request.spec.tool))
    throw Error(ErrorCode::kNotGranted, *reason);
  if (is_attached() && (request.settings.secrets || request.confirm() != Confirm::kNone))
    throw Error(ErrorCode::kConflict,
                "A DevTools client is attached, and would defeat secrets and approvals. Close it first.");

  Changes& changes = log_.pending().changes;
  if (request.settings != settings_) changes.settings = Json(request.settings);
  if (request.settings.secrets && request.settings.secrets != settings_.secrets)
    changes.secrets = request.settings.secrets->to_stored();
  settings_ = request.settings;

  request.mask_words(settings_);
  changes.turns.push_back({request.turn_id, request.masked_spec(), request.idempotency,
                           request.caller.subject, to_stored(request)});

  if (request.interrupt) stop_running(Outcome::cancelled("A new intent interrupted the turn."));
  queue_.push(std::move(request));
  advance();
}

std::optional<std::string> SessionMachine::cancel(const std::string& turn_id) {
  const Outcome outcome = Outcome::cancelled("The turn was cancelled.");
  if (turn_ && (turn_id.empty() || turn_id == turn_->id())) {
    std::string cancelled = turn_->id();
    stop_turn(cancelled, outcome);
    return cancelled;
  }
  const auto queued = queue_.remove(turn_id);
  if (!queued) return std::nullopt;
  end_unstarted(*queued, outcome);
  return turn_id;
}

void SessionMachine::suspend() {
  if (turn_)
    throw Error(ErrorCode::kConflict,
                "A turn is running. Wait for it or cancel it, then suspend the session.");
  end_takeover(TakeoverEnd::kSuspended);
  begin_saving();
  advance();
}

void SessionMachine::answer(const std::string& approval_id, bool approve, AuditEntry by_whom) {
  const Approval* waiting = turn_ ? turn_->approval() : nullptr;
  if (waiting == nullptr || waiting->approval_id != approval_id || context_.now() >= waiting->deadline)
    throw Error(ErrorCode::kConflict,
                "The approval is no longer waiting: it was answered, it expired, or its turn ended.");
  resolve_approval(approve ? Verdict::kApproved : Verdict::kDenied, std::move(by_whom));
}

void SessionMachine::take_over(const Caller& caller, AuditEntry by_whom) {
  if (settings_.is_in_tab())
    throw Error(ErrorCode::kConflict, "This session works in a user's own tab. Use that tab.");
  if (is_saving() || closing_ != Closing::kNo)
    throw Error(ErrorCode::kConflict, "The browser is being put away. Try again in a moment.");
  if (takeover_) return;

  takeover_.emplace(context_.now(), seconds(context_.config.approvals.timeout_s));
  // With no turn in the sandbox, the pages that open now reach what this caller and the session allow.
  if (!sandbox_.has_turn()) in_force_ = {caller, settings_};
  if (turn_) turn_->stop_clock();
  log_.audit(std::move(by_whom), audit_kind::kTakeoverBegan, "A person took over the browser.");
  sandbox_.send(door::to_agent::TakeOver{});
  advance();
}

void SessionMachine::note_input() {
  if (takeover_) takeover_->note_input(context_.now());
}

void SessionMachine::hand_back(AuditEntry by_whom) {
  const bool answers = takeover_ && question() != nullptr && question()->wants_takeover();
  end_takeover(TakeoverEnd::kHandedBack, std::move(by_whom));
  if (answers) resolve_question(QuestionEnd::kAnswered, "The user has finished in the browser.");
  advance();
}

void SessionMachine::abort(const Outcome& outcome) {
  drop_sandbox();
  finish(outcome);
  while (const auto request = queue_.pop()) end_unstarted(*request, outcome);
}

void SessionMachine::drain() {
  end_takeover(TakeoverEnd::kGatewayStopping);
  end_attachments();
  closing_ = std::max(closing_, Closing::kDraining);
  advance();
}

void SessionMachine::pause() {
  end_takeover(TakeoverEnd::kGatewayStopping);
  end_attachments();
  closing_ = std::max(closing_, Closing::kPausing);
  pause_by_ = context_.now() + kAgentGrace;
  advance();
}

// The browser's state was saved with the last action, so the sandbox can go at once.
void SessionMachine::preempt() {
  if (!can_be_preempted()) return;
  if (!turn_) return suspend();
  turn_->pause();
  drop_sandbox();
  resume_or_fail(Error(ErrorCode::kNoCapacity, "The sandbox was given to another caller, who had too few."));
  advance();
}

void SessionMachine::sandbox_queued(int position) {
  if (turn_) log_.add_event(turn_->id(), event::Queued{position});
}

void SessionMachine::sandbox_ready(const SessionMemory& memory) {
  sandbox_.connect({.instructions = instructions_for(settings_, context_.config),
                    .state_is_lost = memory.browser_state_is_lost,
                    .reopen_pages = !turn_ || turn_->losses().since_result < kLossesThatBlameThePages,
                    .browser = settings_.browser_setup()},
                   memory, context_.now());
  if (takeover_) sandbox_.send(door::to_agent::TakeOver{});
  advance();
}

// A turn that has been in a sandbox keeps asking for another, for as long as its time lasts.
void SessionMachine::sandbox_refused(const Error& cause) {
  drop_sandbox();
  if (turn_ && (turn_->is_in_journal() || turn_->losses().counted > 0)) {
    sandbox_.refuse_until(context_.now() + kPauseAfterRefusal);
  } else {
    finish(Outcome::failed(cause));
  }
  advance();
}

void SessionMachine::sandbox_lost(const std::string& cause) {
  loss_ = cause;
  drop_sandbox();
  resume_or_fail(Error(ErrorCode::kSandboxLost, cause));
  advance();
}

void SessionMachine::tab_ready(const std::string& turn_id) {
  if (turn_ && turn_->id() == turn_id) turn_->note_tab();
  advance();
}

void SessionMachine::stop_turn(const std::string& turn_id, const Outcome& outcome) {
  if (turn_ && turn_->id() == turn_id) stop_running(outcome);
  advance();
}

void SessionMachine::stop_at_limit(const std::string& turn_id, const Error& limit) {
  if (!turn_ || turn_->id() != turn_id || turn_->stopping()) return;
  report(audit_kind::kLimitHit, limit.message());
  stop_turn(turn_id, Outcome::limit(limit));
}

std::optional<ModelGrant> SessionMachine::grant_model_call() {
  // A call can overtake the result that a pause waits for, and its reply would be paid for and dropped.
  if (!turn_ || !sandbox_.has_turn() || closing_ >= Closing::kPausing) return std::nullopt;
  return turn_->grant_model_call();
}

bool SessionMachine::goes_on(const std::string& turn_id) const {
  return turn_ && turn_->id() == turn_id && !turn_->stopping() && sandbox_.has_turn();
}

std::optional<std::string> SessionMachine::one_time_code(const std::string& name) const {
  if (!turn_ || !turn_->open_call() || !in_force_.settings.secrets) return std::nullopt;
  return in_force_.settings.secrets->one_time_code(name, now_ms());
}

EgressPolicy SessionMachine::egress_policy() const {
  return {in_force_.caller.key->terms.allowed_domains, in_force_.settings.allowed_domains,
          in_force_.caller.grants.has(Grant::kPrivateNetwork), settings_.proxy()};
}

void SessionMachine::report(const char* kind, const std::string& message) {
  log_.audit({.caller = in_force_.caller.id()}, kind, settings_.mask().in_text(message));
}

Deadline SessionMachine::next_deadline() const {
  if (closing_ == Closing::kPaused) return kNever;
  Deadline next = std::min(sandbox_.retry_at(), takeover_ ? takeover_->ends() : kNever);
  if (turn_) next = std::min({next, turn_->deadline(), pause_by_});
  if (const Approval* approval = turn_ ? turn_->approval() : nullptr)
    next = std::min(next, approval->deadline);
  // A person who is at work in the browser is not hurried.
  if (question() != nullptr && !takeover_) next = std::min(next, question()->deadline);
  if (is_saving()) {
    const Duration grace = sandbox_.is_sending_parts() ? kTimeToSendParts : kAgentGrace;
    next = std::min(next, sandbox_.since(Work::kSaving) + grace);
  }
  if (idle_since() != kNever) next = std::min(next, idle_since() + seconds(context_.config.sandbox.idle_s));
  return next;
}

void SessionMachine::time_passed() {
  const Deadline now = context_.now();
  if (now < next_deadline()) return;

  if (takeover_ && now >= takeover_->ends()) {
    end_takeover(TakeoverEnd::kExpired);
  } else if (turn_ && now >= turn_->deadline()) {
    const std::optional<Outcome> ignored_stop = turn_->stopping();
    if (ignored_stop) {
      drop_sandbox();
      finish(*ignored_stop);
    } else {
      stop_running(timed_out(*turn_));
    }
  } else if (turn_ && now >= pause_by_) {
    leave_to_next_gateway();
  } else if (now >= sandbox_.retry_at()) {
    sandbox_.drop();
  } else if (turn_ && turn_->approval() != nullptr) {
    resolve_approval(Verdict::kExpired);
  } else if (question() != nullptr) {
    resolve_question(QuestionEnd::kExpired);
  } else if (is_saving()) {
    drop_sandbox();
  } else {
    begin_saving();
  }
  advance();
}

bool SessionMachine::has_effects() const {
  return !log_.pending().changes.empty() || !log_.pending().audit.empty() || sandbox_.has_messages();
}

Effects SessionMachine::take_effects() {
  Effects effects = std::exchange(log_.pending(), {});
  effects.to_agent = sandbox_.take_messages();
  return effects;
}

bool SessionMachine::is_between_actions() const {
  return turn_ && !turn_->stopping() &&
         (!turn_->open_call() || turn_->approval() != nullptr || turn_->open_call()->outlasts_sandbox());
}

void SessionMachine::advance() {
  if (closing_ == Closing::kPausing && is_between_actions()) leave_to_next_gateway();
  start_next_turn();

  if (!turn_ && !takeover_ && !is_attached()) {
    if (sandbox_.is_starting()) drop_sandbox();
    if (closing_ != Closing::kNo) begin_saving();
  } else if (sandbox_.is_none()) {
    if (closing_ != Closing::kPaused) sandbox_.start();
  } else if (turn_ && sandbox_.is(Work::kIdle) && turn_->has_browser() && question() == nullptr) {
    if (const std::string answer = turn_->close_answered_call(); !answer.empty()) sandbox_.send_entry(answer);
    turn_->add_answers(settings_.secrets);
    in_force_ = {turn_->request().caller, turn_->request().settings};
    sandbox_.send(turn_order(turn_->request(), turn_->is_in_journal(), context_));
    sandbox_.set_work(Work::kTurnSent, context_.now());
  }
}

void SessionMachine::start_next_turn() {
  while (!turn_ && closing_ == Closing::kNo) {
    std::optional<TurnRequest> request = queue_.pop();
    if (!request) return;
    Turn& turn = turn_.emplace(std::move(*request), log_, context_);
    if (takeover_) turn.stop_clock();
    if (log_.journal_bytes() > kMaxJournalBytes)
      finish(Outcome::limit(
          Error(ErrorCode::kContextFull, "The session's history has reached 128 MiB. Start a new session.")));
  }
}

void SessionMachine::stop_running(const Outcome& outcome) {
  if (!turn_ || turn_->stopping()) return;
  if (!sandbox_.has_turn()) return finish(outcome);
  turn_->begin_stopping(outcome);
  sandbox_.send(door::to_agent::Cancel{});
  resolve_approval(Verdict::kTurnEnded);
  resolve_question(QuestionEnd::kTurnEnded);
}

void SessionMachine::finish(const Outcome& outcome) {
  resolve_approval(Verdict::kTurnEnded);
  resolve_question(QuestionEnd::kTurnEnded);
  if (!turn_) return;
  // A sandbox that came while a question waited has a history in which that call has no result.
  Turn& turn = *turn_;
  if (turn.open_call()) drop_sandbox();
  const std::string last_entry = turn.end(outcome);
  turn_.reset();
  if (!last_entry.empty()) sandbox_.send_entry(last_entry);
  sandbox_.set_work(Work::kIdle, context_.now());
  // The wait after a refusal was this turn's, and the next one asks at once.
  if (sandbox_.retry_at() != kNever) sandbox_.drop();
}

void SessionMachine::end_unstarted(const TurnRequest& request, const Outcome& outcome) {
  log_.start(request);
  log_.done(request, outcome);
}

// The sandbox is gone already.
void SessionMachine::resume_or_fail(const Error& cause) {
  if (!turn_) return;
  Turn& turn = *turn_;
  if (const auto outcome = turn.outcome_of_loss(cause)) return finish(*outcome);
  resolve_approval(Verdict::kInterrupted);
  turn.resume(cause);
}

// The browser's state was saved with the last action, so the sandbox can go at once.
void SessionMachine::leave_to_next_gateway() {
  closing_ = Closing::kPaused;
  drop_sandbox();
  if (!turn_) return;
  if (const std::optional<Outcome> stop = turn_->stopping()) return finish(*stop);
  turn_->pause();
}

void SessionMachine::resolve_approval(Verdict verdict, std::optional<AuditEntry> by_whom) {
  const auto approval_id = turn_ ? turn_->resolve_approval(verdict) : std::nullopt;
  if (!approval_id) return;
  log_.audit(by_whom.value_or(AuditEntry{.caller = in_force_.caller.id()}), audit_kind::kApprovalResolved,
             fmt::format("{}: {}", *approval_id, to_string(verdict)));
  sandbox_.send(door::to_agent::Answer{verdict});
}

void SessionMachine::end_takeover(TakeoverEnd reason, std::optional<AuditEntry> by_whom) {
  if (!std::exchange(takeover_, std::nullopt)) return;
  if (turn_) turn_->restart_clock(reason);
  log_.audit(by_whom.value_or(AuditEntry{.caller = in_force_.caller.id()}), audit_kind::kTakeoverEnded,
             to_string(reason));
  // The time for which the sandbox may idle begins anew.
  if (sandbox_.is(Work::kIdle)) sandbox_.set_work(Work::kIdle, context_.now());
  sandbox_.hand_back();
}

void SessionMachine::begin_saving() {
  end_attachments();
  sandbox_.send(door::to_agent::Save{});
  sandbox_.set_work(Work::kSaving, context_.now());
}

void SessionMachine::drop_sandbox() {
  end_attachments();
  sandbox_.drop();
  end_takeover(TakeoverEnd::kBrowserGone);
}

}  // namespace glovebox::gateway

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/gateway/session/machine.hpp"

// The part of the machine that carries a turn over the loss of its sandbox or its gateway.

namespace glovebox::gateway {
namespace {

// A sandbox can die unnoticed just before a turn. Nothing has run then, so others are tried in any case.
constexpr int kFewestLossesBeforeBeginning = 2;
constexpr auto kPauseAfterRefusal = std::chrono::seconds(1);

Outcome cannot_go_on() {
  return Outcome::failed(Error(
      ErrorCode::kGatewayStopped,
      "The gateway stopped during the turn, which cannot safely go on: the data is from a backup or an older "
      "version, the machine went down, or the storage key has changed. It may have done more than its events "
      "show. The session is kept: check, and send the next intent."));
}

}  // namespace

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
  if (!stored.started) return ending ? end_unstarted(request, *ending) : enqueue(std::move(request));

  const Json& standing = stored.checkpoint;
  const std::chrono::milliseconds time_left(integer_member(standing, "deadline_ms") - now_ms());
  Running& turn = running_.emplace(Running{.request = std::move(request),
                                           .deadline = context_.now() + time_left,
                                           .is_in_journal = stored.in_journal,
                                           .losses = static_cast<int>(integer_member(standing, "losses")),
                                           .resumes = static_cast<int>(integer_member(standing, "resumes")),
                                           .open_call_id = stored.open_call_id,
                                           .progress = stored.progress.get<TurnProgress>()});
  turn.began_ms = standing.is_object() ? standing.value("began_ms", turn.began_ms) : turn.began_ms;
  turn.losses_since_result = static_cast<int>(integer_member(standing, "losses_since_result"));
  turn.model_calls_granted = static_cast<int>(turn.progress.usage.model_calls);
  turn.spend->spent = {integer_member(standing, "spent_tokens"), standing.value("spent_usd", 0.0)};
  if (standing.contains("stopping")) turn.stopping = standing["stopping"].get<Outcome>();
  if (!stored.open_approval_id.empty()) turn.approval = Approval{stored.open_approval_id, stored.turn_id};
  caller_in_force_ = turn.request.caller;
  if (ending) return finish(*ending);
  if (!turn.stopping && time_left.count() <= 0) return stop_at_timeout(turn);
  resume_or_fail(interruption, member(standing, "is_paused") != true);
}

void SessionMachine::sandbox_lost(const std::string& cause) {
  loss_ = cause;
  drop_sandbox();
  resume_or_fail(Error(ErrorCode::kSandboxLost, cause), true);
  advance();
}

// A turn that has begun waits for a sandbox for as long as its time lasts.
void SessionMachine::sandbox_refused(const Error& cause) {
  drop_sandbox();
  if (running_ && (running_->is_in_journal || running_->losses > 0)) {
    running_->asks_again_at = context_.now() + kPauseAfterRefusal;
  } else {
    finish(Outcome::failed(cause));
  }
  advance();
}

// The sandbox is gone already.
void SessionMachine::resume_or_fail(const Error& cause, bool counts) {
  if (!running_) return;
  Running& turn = *running_;
  const int most =
      std::max(context_.config.sandbox.max_resumes, turn.is_in_journal ? 0 : kFewestLossesBeforeBeginning);
  if (turn.stopping || (counts && turn.losses >= most)) {
    return finish(Outcome::failed(Error(
        cause.code(),
        fmt::format("{} The turn has used all {} of its [sandbox] max_resumes. The session is kept: send the "
                    "next intent to go on in a new sandbox.",
                    cause.what(), most))));
  }
  if (counts) {
    ++turn.losses;
    ++turn.losses_since_result;
  }
  if (turn.approval) {
    resolve_approval(turn, "interrupted");
    log_.unapproved_result(turn.request.turn_id, std::exchange(turn.open_call_id, {}));
  }
  // That call was all that the turn had to do.
  if (!turn.request.spec.tool.empty() && !turn.open_call_id.empty())
    return finish(Outcome::failed(Error(cause.code(), cause.message() + " The call's outcome is unknown.")));
  close_open_call(turn);
  turn.phase = Phase::kWaiting;
  turn.has_tab = false;
  turn.recording.reset();
  if (turn.is_in_journal)
    log_.event(turn.request.turn_id, "resumed", {{"attempt", ++turn.resumes}, {"reason", cause.message()}});
  store_standing(turn);
}

void SessionMachine::drain() {
  end_takeover("gateway_stopping");
  closing_ = std::max(closing_, Closing::kDraining);
  advance();
}

void SessionMachine::pause() {
  end_takeover("gateway_stopping");
  closing_ = std::max(closing_, Closing::kPausing);
  pause_by_ = context_.now() + kGrace;
  advance();
}

// The browser's state was saved with the last action, so there is nothing to wait for.
void SessionMachine::leave_to_next_gateway() {
  closing_ = Closing::kPaused;
  drop_sandbox();
  if (!running_) return;
  running_->phase = Phase::kWaiting;
  if (running_->stopping) return finish(*running_->stopping);
  store_standing(*running_);
}

// A model call that is under way counts as all that it could cost.
void SessionMachine::store_standing(const Running& turn) {
  const auto time_left = std::chrono::ceil<std::chrono::milliseconds>(turn.deadline - context_.now());
  Json standing = {{"deadline_ms", now_ms() + time_left.count()},
                   {"began_ms", turn.began_ms},
                   {"losses", turn.losses},
                   {"losses_since_result", turn.losses_since_result},
                   {"resumes", turn.resumes},
                   {"spent_tokens", turn.spend->spent.tokens + turn.spend->held.tokens},
                   {"spent_usd", turn.spend->spent.usd + turn.spend->held.usd}};
  if (turn.stopping) standing["stopping"] = *turn.stopping;
  if (closing_ == Closing::kPaused) standing["is_paused"] = true;
  log_.changes().checkpoints[turn.request.turn_id] = std::move(standing);
}

}  // namespace glovebox::gateway

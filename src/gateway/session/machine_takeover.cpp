#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/protocol/door.hpp"

// The part of the machine that lends the browser to a person. It never sees their input.

namespace glovebox::gateway {

void SessionMachine::take_over(const Caller& caller, AuditEntry by_whom) {
  if (settings_.is_in_tab())
    throw Error(ErrorCode::kConflict, "This session works in a user's own tab. Use that tab.");
  if (is_saving() || closing_ != Closing::kNo)
    throw Error(ErrorCode::kConflict, "The browser is being put away. Try again in a moment.");
  if (takeover_) return;
  const Deadline now = context_.now();
  takeover_ = Takeover{.began = now};
  note_input();
  // With no turn, the pages that open now reach what this caller and the session allow.
  if (!running_ || running_->phase == Phase::kWaiting) {
    caller_in_force_ = caller;
    settings_in_force_ = settings_;
  }
  if (running_) stop_clock(*running_);
  by_whom.kind = audit_kind::kTakeoverBegan;
  by_whom.message = "A person took over the browser.";
  audit_.push_back(std::move(by_whom));
  if (sandbox_ == SandboxState::kLive) send({{"type", door::to_agent::kTakeOver}});
  advance();
}

void SessionMachine::stop_clock(Running& turn) {
  if (!takeover_) return;
  takeover_->clock_stopped = context_.now();
  turn.had_takeover = true;
  log_.event(turn.request.turn_id, "takeover", Json::object());
}

void SessionMachine::note_input() {
  if (!takeover_) return;
  takeover_->ends = std::min(takeover_->began + kLongestTakeover,
                             context_.now() + seconds(context_.config.approvals.timeout_s));
}

void SessionMachine::hand_back(AuditEntry by_whom) {
  end_takeover("handed_back", std::move(by_whom));
  advance();
}

void SessionMachine::end_takeover(std::string_view reason, std::optional<AuditEntry> by_whom) {
  const auto takeover = std::exchange(takeover_, std::nullopt);
  if (!takeover) return;
  if (running_) {
    if (!running_->stopping) running_->deadline += context_.now() - takeover->clock_stopped;
    log_.event(running_->request.turn_id, "takeover_ended", {{"reason", reason}});
    store_standing(*running_);
  }
  AuditEntry entry = by_whom.value_or(AuditEntry{.caller = caller_in_force_.id()});
  entry.kind = audit_kind::kTakeoverEnded;
  entry.message = reason;
  entry.session_id = log_.session_id();
  audit_.push_back(std::move(entry));
  if (sandbox_ != SandboxState::kLive) return;
  sandbox_since_ = context_.now();
  ++hand_backs_unanswered_;
  send({{"type", door::to_agent::kHandBack}});
}

}  // namespace glovebox::gateway

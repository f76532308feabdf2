// The part of the machine that shares the browser with DevTools clients. They pass no gate and see all that
// pages hold, so they are never there together with approvals or secrets.

#include "glovebox/gateway/session/machine.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kMostAttached = 8;

}  // namespace

int SessionMachine::attach(const Caller& caller) {
  if (settings_.is_in_tab())
    throw Error(ErrorCode::kConflict,
                "This session works in a user's own tab, which no DevTools client may drive.");
  if (settings_.secrets || (question() != nullptr && question()->shown.secret))
    throw Error(ErrorCode::kConflict,
                "This session has had secrets, which a DevTools client could read. Use a session with none.");
  const Confirm running = turn_ ? turn_->request().confirm() : Confirm::kNone;
  if (std::max({settings_.confirm_in_effect(), caller.key->terms.confirm, running}) != Confirm::kNone ||
      queue_.needs_approvals())
    throw Error(
        ErrorCode::kConflict,
        R"(This session or key has a "confirm" level, and a DevTools client would act with no approval.)");
  if (is_saving() || closing_ != Closing::kNo)
    throw Error(ErrorCode::kNoCapacity, "The browser is being put away. Try again in a moment.");
  if (attached_ >= kMostAttached)
    throw Error(ErrorCode::kQuotaExceeded, "The session has 8 DevTools clients. Close one.");
  if (!sandbox_.has_turn()) in_force_ = {caller, settings_};
  ++attached_;
  log_.audit({.caller = caller.id()}, audit_kind::kAttached, "A DevTools client attached to the browser.");
  advance();
  return attachments_ended_;
}

void SessionMachine::detach(int attachment) {
  if (attachment != attachments_ended_) return;
  save_for_attached();
  --attached_;
  if (sandbox_.is(Work::kIdle)) sandbox_.set_work(Work::kIdle, context_.now());
  advance();
}

// A turn and a takeover each save at their end.
void SessionMachine::save_for_attached() {
  if (is_attached() && sandbox_.is(Work::kIdle) && !takeover_) sandbox_.hand_back();
}

void SessionMachine::end_attachments() {
  if (std::exchange(attached_, 0) > 0) ++attachments_ended_;
}

}  // namespace glovebox::gateway

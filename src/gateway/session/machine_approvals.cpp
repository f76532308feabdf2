#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/gateway/session/machine.hpp"
#include "glovebox/protocol/door.hpp"

// The part of the machine that waits for a person. Only answer() can say yes: every other way out is a no.

namespace glovebox::gateway {

void SessionMachine::ask_approval(Running& turn, const std::string& summary) {
  const std::string& turn_id = turn.request.turn_id;
  const Deadline now = context_.now();
  const Deadline deadline = std::min(turn.deadline, now + seconds(context_.config.approvals.timeout_s));
  const Approval approval{
      new_id("apr"),
      turn_id,
      turn.open_call_id,
      settings_.mask().in_text(summary),
      now_ms() + std::chrono::duration_cast<std::chrono::milliseconds>(deadline - now).count(),
      deadline};
  turn.approval = approval;
  log_.event(turn_id, "approval",
             {{"approval_id", approval.approval_id},
              {"call_id", approval.call_id},
              {"summary", approval.summary},
              {"expires_at", to_rfc3339(approval.expires_ms)}});
  report(audit_kind::kApprovalRequested, fmt::format("{}: {}", approval.approval_id, approval.summary));
  if (turn.request.spec.voice)
    log_.event(turn_id, "say", {{"text", "I need your approval: " + approval.summary}});
  if (turn.stopping) resolve_approval(turn, "turn_ended");
}

void SessionMachine::answer(const std::string& approval_id, bool approve, AuditEntry by_whom) {
  const auto waiting = waiting_approval();
  if (!running_ || !waiting || waiting->approval_id != approval_id || context_.now() >= waiting->deadline)
    throw Error(ErrorCode::kConflict,
                "The approval is no longer waiting: it was answered, it expired, or its turn ended.");
  resolve_approval(*running_, approve ? "approved" : "denied", std::move(by_whom));
}

void SessionMachine::resolve_approval(Running& turn, std::string_view reason,
                                      std::optional<AuditEntry> by_whom) {
  const auto approval = std::exchange(turn.approval, std::nullopt);
  if (!approval) return;
  const bool approved = reason == "approved";
  turn.open_call_since = context_.now();
  turn.open_call_is_approved = approved;
  turn.open_call_is_declined = !approved;
  log_.event(approval->turn_id, "approval_resolved",
             {{"approval_id", approval->approval_id}, {"approved", approved}, {"reason", reason}});
  AuditEntry entry = by_whom.value_or(AuditEntry{.caller = caller_in_force_.id()});
  entry.kind = audit_kind::kApprovalResolved;
  entry.message = fmt::format("{}: {}", approval->approval_id, reason);
  entry.session_id = log_.session_id();
  audit_.push_back(std::move(entry));
  if (sandbox_ == SandboxState::kLive) send({{"type", door::to_agent::kVerdict}, {"verdict", reason}});
}

}  // namespace glovebox::gateway

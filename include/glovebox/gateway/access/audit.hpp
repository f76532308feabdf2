#pragma once

#include <map>
#include <string>

#include "glovebox/gateway/access/rate_windows.hpp"
#include "glovebox/gateway/store/audit_store.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

namespace audit_kind {
inline constexpr const char* kSignInFailed = "sign_in_failed";
inline constexpr const char* kRefused = "refused";
inline constexpr const char* kLimitHit = "limit_hit";
inline constexpr const char* kHostBlocked = "host_blocked";
inline constexpr const char* kKeyCreated = "key_created";
inline constexpr const char* kKeyRotated = "key_rotated";
inline constexpr const char* kKeyRevoked = "key_revoked";
inline constexpr const char* kTokenIssued = "token_issued";
inline constexpr const char* kApprovalRequested = "approval_requested";
inline constexpr const char* kApprovalResolved = "approval_resolved";
inline constexpr const char* kTakeoverBegan = "takeover_began";
inline constexpr const char* kTakeoverEnded = "takeover_ended";
inline constexpr const char* kAttached = "devtools_attached";
inline constexpr const char* kEndedByAdmin = "session_ended_by_admin";
inline constexpr const char* kReloaded = "reloaded";
}  // namespace audit_kind

// One security event: what happened, and who caused it. A field that is not known is empty.
struct AuditEntry {
  std::string kind;
  std::string message;  // free of secrets
  CallerId caller;
  std::string address;
  std::string session_id;
  std::string request_id;
};

// The audit trail of security events. Recording never waits, and never fails a request.
class Audit {
 public:
  static constexpr int kMostForSourceInMinute = 60;
  static constexpr int kMostForKindInMinute = 6000;

  Audit(AuditStore& store, int most_of_a_kind) : store_(store), most_of_a_kind_(most_of_a_kind) {}

  // Failures and refusals, which anyone can cause, are sampled past those rates, and the next entry of
  // their kind says how many were skipped. Changes, approvals and takeovers are always kept.
  void record(const AuditEntry& entry);
  Task<std::vector<AuditRow>> list(std::string kind, std::int64_t before, int limit);

 private:
  bool admit(const AuditEntry& entry);

  AuditStore& store_;
  int most_of_a_kind_;
  RateWindows rates_;
  std::map<std::string, std::int64_t> skipped_;
};

}  // namespace glovebox::gateway

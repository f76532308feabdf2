#include "glovebox/gateway/access/audit.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/client_address.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"

namespace glovebox::gateway {

void Audit::record(const AuditEntry& entry) {
  constexpr std::size_t kMaxMessageBytes = 1000;
  metrics::kSecurityEvents.add({{"kind", entry.kind}});
  if (!admit(entry)) {
    ++skipped_[entry.kind];
    return;
  }
  const auto or_null = [](const std::string& text) { return text.empty() ? Json() : Json(text); };
  store_.add(entry.kind,
             {{"time", to_rfc3339(now_ms())},
              {"kind", entry.kind},
              {"message", clip(entry.message, kMaxMessageBytes)},
              {"key_id", or_null(entry.caller.key_id)},
              {"subject", or_null(entry.caller.subject)},
              {"address", or_null(entry.address)},
              {"session_id", or_null(entry.session_id)},
              {"request_id", or_null(entry.request_id)},
              {"skipped", std::exchange(skipped_[entry.kind], 0)}},
             most_of_a_kind_);
}

Task<std::vector<AuditRow>> Audit::list(std::string kind, std::int64_t before, int limit) {
  return store_.list(std::move(kind), before, limit);
}

bool Audit::admit(const AuditEntry& entry) {
  if (entry.kind.starts_with("key_") || entry.kind.starts_with("approval_") ||
      entry.kind.starts_with("takeover_") || entry.kind == audit_kind::kTokenIssued)
    return true;
  const Deadline now = Clock::now();
  const CallerId& caller = entry.caller;
  const std::string source =
      entry.kind + "/" +
      (caller.key_id.empty() ? network_of(entry.address) : caller.key_id + "/" + caller.subject);
  if (rates_.wait_for_room(source, kMostForSourceInMinute, now) ||
      rates_.wait_for_room(entry.kind, kMostForKindInMinute, now))
    return false;
  rates_.count(source, now);
  rates_.count(entry.kind, now);
  return true;
}

}  // namespace glovebox::gateway

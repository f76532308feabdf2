#include "glovebox/gateway/access/storage_quota.hpp"

#include <fmt/format.h>

namespace glovebox::gateway {

Task<> StorageQuota::require_room(Caller caller) {
  disk_.require_room_for_turn();
  return require_within_limits(std::move(caller));
}

Task<std::unique_ptr<OnExit>> StorageQuota::hold(Caller caller, std::int64_t bytes) {
  const auto change = [held = held_, scopes = caller.scopes(config_)](std::int64_t more) {
    for (const Scope& scope : scopes) {
      std::int64_t& total = (*held)[scope.id];
      total += more;
      if (total == 0) held->erase(scope.id);
    }
  };
  change(bytes);
  auto release = std::make_unique<OnExit>([change, bytes] { change(-bytes); });
  co_await require_within_limits(std::move(caller));
  co_return release;
}

Task<> StorageQuota::require_within_limits(Caller caller) {
  constexpr double kBytesInMb = 1024.0 * 1024;
  const std::vector<Scope> scopes = caller.scopes(config_);
  for (const Scope& scope : scopes) {
    if (scope.limits.storage_mb == 0) continue;
    // Before the read, so that an upload which ends meanwhile is counted at least once.
    const std::int64_t arriving = held_->contains(scope.id) ? held_->at(scope.id) : 0;
    const std::int64_t stored = co_await store_.stored_bytes(scope.id);
    if (static_cast<double>(stored + arriving) <= scope.limits.storage_mb * kBytesInMb) continue;
    throw Error(
        ErrorCode::kQuotaExceeded,
        fmt::format("{} stores {:.1f} MiB, and has no room for this within its storage_mb of {}. Delete some "
                    "sessions, or raise it in {}.",
                    scope.who(), static_cast<double>(stored) / kBytesInMb, scope.limits.storage_mb,
                    scope.section));
  }
}

}  // namespace glovebox::gateway

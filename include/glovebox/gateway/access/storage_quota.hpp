#pragma once

#include <map>
#include <memory>

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/store/disk_reserve.hpp"
#include "glovebox/gateway/store/session_store.hpp"

namespace glovebox::gateway {

// Holds each caller to its storage_mb, and all of them to the room on the disk. Both functions throw
// quota_exceeded or storage_failed.
class StorageQuota {
 public:
  StorageQuota(SessionStore& store, const DiskReserve& disk, const Config& config)
      : store_(store), disk_(disk), config_(config) {}

  // For a new session, turn or upload, whose size nobody knows yet.
  Task<> require_room(Caller caller);
  // For an upload that has arrived. The bytes count as used for as long as the result is kept.
  Task<std::unique_ptr<OnExit>> hold(Caller caller, std::int64_t bytes);

 private:
  Task<> require_within_limits(Caller caller);

  SessionStore& store_;
  const DiskReserve& disk_;
  const Config& config_;
  // By scope. An upload may outlive this object when the gateway stops.
  std::shared_ptr<std::map<CallerId, std::int64_t>> held_ =
      std::make_shared<std::map<CallerId, std::int64_t>>();
};

}  // namespace glovebox::gateway

#pragma once

#include <chrono>

#include "glovebox/base/error.hpp"

namespace glovebox::gateway {

// How long to wait before trying again after a failure that may pass.
inline constexpr auto kStorageRetryPause = std::chrono::milliseconds(250);

// Whether the same call may work later, as after a full disk or another program's lock.
inline bool may_pass(const Error& failure) {
  return failure.code() == ErrorCode::kStorageFailed && failure.retry_after_s() > 0;
}

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/base/error.hpp"

namespace glovebox::gateway {

inline constexpr std::size_t kMaxCallIdBytes = 256;
inline constexpr std::size_t kMaxSummaryBytes = 2000;

// For a rule that an agent must keep. The session's machine catches the breach, and ends the sandbox.
inline void expect(bool holds, const char* breach) {
  if (!holds) throw Error(ErrorCode::kProtocol, breach);
}

}  // namespace glovebox::gateway

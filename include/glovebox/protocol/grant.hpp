#pragma once

#include <cstdint>

namespace glovebox {

// One thing that a key or a token may be allowed to do.
enum class Grant : std::uint8_t {
  kIntent,
  kSandbox,
  kTab,
  kEvaluate,
  kShell,
  kFiles,
  kPrivateNetwork,
  kTokens,
  kAdmin,
  kMetrics,
  kScript,
  kCdp
};

}  // namespace glovebox

#pragma once

#include <cstdint>
#include <string_view>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/store/usage_store.hpp"
#include "glovebox/protocol/sse.hpp"

namespace glovebox::gateway {

// Reads what one streamed reply has used so far, so that a cut stream still counts.
class UsageMeter {
 public:
  explicit UsageMeter(Price price) : price_(price) {}

  // What these bytes add.
  Usage feed(std::string_view bytes);
  // Empty until the reply has ended. It comes with the last counts.
  [[nodiscard]] const std::string& stop_reason() const { return stop_reason_; }

 private:
  Price price_;
  SseDecoder decoder_;
  Usage total_;
  std::string stop_reason_;
};

}  // namespace glovebox::gateway

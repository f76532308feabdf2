#pragma once

#include <cstdint>
#include <string_view>

#include "glovebox/base/json.hpp"
#include "glovebox/gateway/config/prices.hpp"
#include "glovebox/protocol/sse.hpp"
#include "glovebox/protocol/usage.hpp"

namespace glovebox::gateway {

// Our addition to the Messages API's events: so many "bytes" of output have come that are not passed on yet.
inline constexpr std::string_view kHeldOutputEvent = "held_output";

// Reads what one streamed reply has used so far, so that a cut stream still counts.
class UsageMeter {
 public:
  explicit UsageMeter(Tariff tariff) : tariff_(std::move(tariff)) {}

  // What these bytes add. An error before any output takes back all that was counted, as nobody bills it.
  Usage feed(std::string_view bytes);

  [[nodiscard]] const Usage& total() const { return total_; }
  // Whether the total is all that the call costs.
  [[nodiscard]] bool is_final() const {
    return !stop_reason_.empty() || (error_status_ != 0 && output_bytes_ == 0);
  }
  // Empty until the reply has ended. It comes with the last counts.
  [[nodiscard]] const std::string& stop_reason() const { return stop_reason_; }
  // The HTTP status that matches the error with which it ended, or 0.
  [[nodiscard]] int error_status() const { return error_status_; }
  // Rises with all that the model makes, and never with a ping.
  [[nodiscard]] std::int64_t output_bytes() const { return output_bytes_; }

 private:
  void take(const Json& event);

  Tariff tariff_;
  SseDecoder decoder_;
  Usage total_;
  std::string stop_reason_;
  int error_status_ = 0;
  std::int64_t output_bytes_ = 0;
};

}  // namespace glovebox::gateway

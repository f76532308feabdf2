#pragma once

#include <cstdint>
#include <string_view>

#include "glovebox/common/json.hpp"
#include "glovebox/common/sse.hpp"
#include "glovebox/gateway/config/config.hpp"

namespace glovebox::gateway {

struct Usage {
  std::int64_t model_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t cache_read_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  double cost_usd = 0;

  Usage& operator+=(const Usage& more);
  bool operator==(const Usage&) const = default;
};

void to_json(Json& json, const Usage& usage);
void from_json(const Json& json, Usage& usage);

// Reads what one streamed reply has used so far, so that a cut stream still counts.
class UsageMeter {
 public:
  explicit UsageMeter(Price price) : price_(price) {}

  // What these bytes add.
  Usage feed(std::string_view bytes);

 private:
  Price price_;
  SseDecoder decoder_;
  Usage total_;
};

}  // namespace glovebox::gateway

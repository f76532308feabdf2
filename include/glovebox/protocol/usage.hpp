#pragma once

#include <cstdint>

#include "glovebox/protocol/record.hpp"

namespace glovebox {

// What providers reported for some model calls, and what that costs.
struct Usage {
  std::int64_t model_calls = 0;
  std::int64_t input_tokens = 0;
  std::int64_t output_tokens = 0;
  std::int64_t cache_read_tokens = 0;
  std::int64_t cache_write_tokens = 0;
  double cost_usd = 0;

  Usage& operator+=(const Usage& more);
  [[nodiscard]] std::int64_t tokens() const {
    return input_tokens + output_tokens + cache_read_tokens + cache_write_tokens;
  }
  bool operator==(const Usage&) const = default;
};
GLOVEBOX_RECORD(Usage, model_calls, input_tokens, output_tokens, cache_read_tokens, cache_write_tokens,
                cost_usd)

// With the cost rounded.
void to_json(Json& json, const Usage& usage);
void from_json(const Json& json, Usage& usage);

// Dollars as the API shows them, without the noise of adding doubles.
double round_usd(double usd);

}  // namespace glovebox

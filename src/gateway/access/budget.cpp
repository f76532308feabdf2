#include "glovebox/gateway/access/budget.hpp"

#include <algorithm>

namespace glovebox::gateway {

// Any token of the input may turn out to be of the dearest kind.
Spend CallCeiling::with_output(std::int64_t output_tokens) const {
  const Price each = price.value_or(Price());
  const double input_usd =
      static_cast<double>(input_tokens) * std::max({each.input, each.cache_read, each.cache_write});
  return {input_tokens + output_tokens, (input_usd + static_cast<double>(output_tokens) * each.output) / 1e6};
}

std::int64_t Budget::room_for(const CallCeiling& call, std::int64_t output_tokens, bool count_held) const {
  if (unit == Unit::kDollars && !call.price) {
    throw Error(ErrorCode::kNotGranted,
                "The model has no price, so a limit in dollars cannot be kept. Add it to [prices] in the "
                "gateway's config.");
  }
  const auto amount = [this](Spend spend) {
    return unit == Unit::kDollars ? spend.usd : static_cast<double>(spend.tokens);
  };
  const double left =
      limit - amount(counter->spent) - (count_held ? amount(counter->held) : 0) - amount(call.with_output(0));
  const double each = amount(CallCeiling{0, call.price}.with_output(1));
  if (left < 0) return 0;
  return left >= each * static_cast<double>(output_tokens) ? output_tokens
                                                           : static_cast<std::int64_t>(left / each);
}

}  // namespace glovebox::gateway

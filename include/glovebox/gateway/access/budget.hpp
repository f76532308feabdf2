#pragma once

#include <memory>
#include <optional>

#include "glovebox/gateway/config/config.hpp"
#include "glovebox/gateway/store/usage_store.hpp"

namespace glovebox::gateway {

// The most that a model call can take in, and what its tokens cost.
struct CallCeiling {
  std::int64_t input_tokens = 0;
  std::optional<Price> price;

  [[nodiscard]] Spend with_output(std::int64_t output_tokens) const;
};

// A limit on one spend counter, in tokens or in dollars.
struct Budget {
  enum class Unit : std::uint8_t { kTokens, kDollars };

  std::shared_ptr<SpendCounter> counter;
  Unit unit = Unit::kDollars;
  double limit = 0;
  Error refusal;      // what the caller is told when there is no room
  UsageFilter lines;  // those that it counts; no key for the budget of a turn

  // How many of the output tokens fit beside what is spent and, with `count_held`, what is reserved.
  // Throws not_granted for a limit in dollars on a model with no price.
  [[nodiscard]] std::int64_t room_for(const CallCeiling& call, std::int64_t output_tokens,
                                      bool count_held) const;
};

}  // namespace glovebox::gateway

#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace glovebox::gateway {

// Dollars for a million tokens.
struct Price {
  double input = 0;
  double output = 0;
  double cache_read = 0;
  double cache_write = 0;
};

// One [prices.MODEL]. A tier prices the whole of a call whose prompt, cached or not, is above its size.
struct Tariff {
  Price base;
  std::map<std::int64_t, Price> above;  // by tokens

  [[nodiscard]] Price at(std::int64_t prompt_tokens) const;
  // For each kind of token, the most that it costs with a prompt of this size or less.
  [[nodiscard]] Price dearest_up_to(std::int64_t prompt_tokens) const;
  // Replaces each price that is NaN. A tier takes the base's, and a cache is taken to save nothing.
  void fill_gaps();
};

using Tariffs = std::map<std::string, Tariff>;  // by model

// Those of src/gateway/config/prices.toml.
const Tariffs& built_in_tariffs();

// A model's name at its maker, from one such as a cloud or a router gives it: "anthropic.claude-sonnet-5-6",
// "anthropic/claude-sonnet-5.6" and "claude-sonnet-5-6-20261021" are all "claude-sonnet-5-6".
std::string makers_name_of(std::string_view model);

// What to tell an operator of a model that has no price.
std::string no_price_warning(const std::string& model);

}  // namespace glovebox::gateway

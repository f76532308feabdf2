#include "glovebox/gateway/config/prices.hpp"

#include <fmt/format.h>
#include <toml++/toml.h>

#include <algorithm>
#include <cmath>

#include "embedded/kBuiltInPrices.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// What the providers that charge for writing to a cache add.
constexpr double kCacheWriteFactor = 1.25;

Price price_in(const toml::table& table) {
  const auto read = [&table](const char* kind) { return table[kind].value_or(std::nan("")); };
  return {read("input"), read("output"), read("cache_read"), read("cache_write")};
}

Tariffs read_built_in_tariffs() {
  Tariffs tariffs;
  const toml::table file = toml::parse(embedded::kBuiltInPrices);
  for (const auto& [model, node] : *file["prices"].as_table()) {
    const toml::table& table = *node.as_table();
    Tariff& tariff = tariffs[std::string(model.str())] = {price_in(table)};
    if (const toml::table* tiers = table["above"].as_table()) {
      for (const auto& [size, tier] : *tiers)
        tariff.above[parse_count(size.str()).value_or(0)] = price_in(*tier.as_table());
    }
    tariff.fill_gaps();
  }
  return tariffs;
}

void fill_from(Price& price, const Price& otherwise) {
  const auto fill = [](double& amount, double value) { amount = std::isnan(amount) ? value : amount; };
  fill(price.input, otherwise.input);
  fill(price.output, otherwise.output);
  fill(price.cache_read, price.input);
  fill(price.cache_write, price.input * kCacheWriteFactor);
}

}  // namespace

Price Tariff::at(std::int64_t prompt_tokens) const {
  const auto next = above.lower_bound(prompt_tokens);
  return next == above.begin() ? base : std::prev(next)->second;
}

Price Tariff::dearest_up_to(std::int64_t prompt_tokens) const {
  Price most = base;
  for (const auto& [size, tier] : above) {
    if (size >= prompt_tokens) break;
    most = {std::max(most.input, tier.input), std::max(most.output, tier.output),
            std::max(most.cache_read, tier.cache_read), std::max(most.cache_write, tier.cache_write)};
  }
  return most;
}

void Tariff::fill_gaps() {
  fill_from(base, {});
  for (auto& tier : above) fill_from(tier.second, base);
}

const Tariffs& built_in_tariffs() {
  static const Tariffs tariffs = read_built_in_tariffs();
  return tariffs;
}

// A prefix for one of Bedrock's regions stays, as those cost more.
std::string makers_name_of(std::string_view model) {
  model.remove_prefix(model.rfind('/') + 1);
  for (const std::string_view prefix : {"global.", "anthropic."}) {
    if (model.starts_with(prefix)) model.remove_prefix(prefix.size());
  }
  std::string name(model);
  if (name.starts_with("claude-")) std::ranges::replace(name, '.', '-');
  for (const std::size_t length : {std::size("20261021"), std::size("2026-10-21")}) {
    const std::string ending = name.substr(name.size() - std::min(name.size(), length));
    if (ending.starts_with("-20") && ending.find_first_not_of("-0123456789") == std::string::npos)
      return name.substr(0, name.size() - ending.size());
  }
  return name;
}

std::string no_price_warning(const std::string& model) {
  return fmt::format(
      "The model {0} has no price, so cost_usd leaves it out and limits in dollars refuse it. Add "
      "[prices.{0}] to the config, with input = 0 and output = 0 if it is free.",
      quote(model));
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/config/config.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

Config config_with_prices(const std::string& toml, Environment environment = {}) {
  environment["HOME"] = "/home/ada";
  return parse_config(toml, "g.toml", environment, {"anthropic"});
}

}  // namespace

TEST(Prices, EveryBuiltInOneIsWholeAndFoundByItsName) {
  ASSERT_GT(built_in_tariffs().size(), 40U);
  for (const auto& [model, tariff] : built_in_tariffs()) {
    EXPECT_EQ(makers_name_of(model), model);
    for (const Price& price : {tariff.base, tariff.at(1'000'000)})
      EXPECT_GT(std::min({price.input, price.output, price.cache_read, price.cache_write}), 0) << model;
  }
}

TEST(Prices, AreFoundUnderTheNamesOfCloudsAndRouters) {
  const Config config;
  const Tariff* sonnet = config.tariff_of({"anthropic", "claude-sonnet-5-6"});
  for (const char* name : {"anthropic.claude-sonnet-5-6", "global.anthropic.claude-sonnet-5-6",
                           "anthropic/claude-sonnet-5.6", "claude-sonnet-5-6-20261021"})
    EXPECT_EQ(config.tariff_of({"p", name}), sonnet) << name;
  EXPECT_EQ(config.tariff_of({"p", "gpt-5.5-2026-04-23"}), config.tariff_of({"p", "gpt-5.5"}));
  for (const char* name : {"eu.anthropic.claude-sonnet-5-6", "claude-sonnet-5-6-fast", "qwen3", "-20"})
    EXPECT_EQ(config.tariff_of({"p", name}), nullptr) << name;
}

TEST(Prices, ATierBeginsAboveItsSize) {
  const Tariff& haiku = built_in_tariffs().at("claude-haiku-5-5");
  EXPECT_DOUBLE_EQ(haiku.at(100'000).output, 0.5);
  EXPECT_DOUBLE_EQ(haiku.at(100'001).output, 2.5);
  EXPECT_DOUBLE_EQ(haiku.dearest_up_to(100'000).input, 0.1);
  EXPECT_DOUBLE_EQ(haiku.dearest_up_to(100'001).input, 0.5);
}

TEST(Prices, AMissingOneIsNeverFreeInSilence) {
  const Config config = config_with_prices(R"(model.fallback = ["unknown"]
    prices.own = { input = 4, above.1000 = { input = 8 } })");
  EXPECT_THAT(config.warnings,
              ElementsAre(HasSubstr("has no output"), HasSubstr("\"unknown\" has no price")));
  EXPECT_DOUBLE_EQ(config.prices.at("own").base.cache_read, 4);
  EXPECT_DOUBLE_EQ(config.prices.at("own").at(2000).cache_write, 10);
  EXPECT_THAT(error_of([] { config_with_prices("prices.own.above.200k.input = 1"); }),
              HasSubstr("number of tokens"));
}

TEST(Prices, AVariableChangesOneAndLeavesTheRest) {
  const Config config = config_with_prices("", {{"GLOVEBOX_PRICES_CLAUDE_SONNET_5_6_INPUT", "3"}});
  const Price price = config.tariff_of(config.resolve_model(""))->base;
  EXPECT_THAT((std::vector{price.input, price.output}), ElementsAre(3, 10));
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

TEST(Traceparent, IsReadOnlyInItsOwnForm) {
  const std::string trace(32, 'a');
  const std::string ids = "-" + trace + "-00000000000000b1-01";
  EXPECT_EQ(parse_traceparent("00" + ids).trace_id, trace);
  EXPECT_EQ(parse_traceparent("01" + ids + "-more").parent_id, "00000000000000b1");
  for (const std::string& header :
       {"ff" + ids, "00" + ids + "-more", "00" + ids + "0", std::string(),
        "00-" + trace + "-0000000000000000-01", "00-" + std::string(32, 'A') + "-00000000000000b1-01"})
    EXPECT_EQ(parse_traceparent(header).trace_id, "") << header;
}

TEST(Metrics, BoundALabelThatCallersChoose) {
  for (std::size_t number = 0; number < metrics::kMostValuesOfLabel + 7; ++number)
    metrics::kCost.add({{"model", "a\"\n" + std::to_string(number)}});
  EXPECT_THAT(metrics::exposition(), testing::HasSubstr(R"(glovebox_model_cost_usd_total{model="other"} 7)"));
  EXPECT_THAT(metrics::exposition(), testing::HasSubstr(R"({model="a\"\n0"} 1)"));
}

}  // namespace
}  // namespace glovebox::gateway

#include "glovebox/gateway/models/model_proxy.hpp"

#include "glovebox/gateway/models/usage.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

std::string verdict_on(std::string_view change) {
  Json request = parse_json(R"({"model":"m","max_tokens":10,"stream":true,"messages":[]})");
  request.update(parse_json(change));
  return error_of(
      [&] { ModelRequest(to_text(request), {{"anthropic", "m"}}, {.model = {.max_tokens = 10}}); });
}

}  // namespace

TEST(ModelProxy, PassesOnlyWhatTheSessionMayAsk) {
  EXPECT_EQ(verdict_on(R"({"tools":[{"name":"a"},{"type":"custom"}]})"), "none");
  for (const char* change :
       {R"({"model":"dearer"})", R"({"max_tokens":11})", R"({"stream":false})", R"({"mcp_servers":[]})",
        R"({"tools":[{"type":"web_fetch_20250910"}]})",
        R"({"messages":[{"content":[{"type":"tool_result","content":[{"source":{"type":"url"}}]}]}]})"}) {
    EXPECT_THAT(verdict_on(change), StartsWith("not_granted")) << change;
  }
}

TEST(UsageMeter, CountsRunningTotalsOnce) {
  UsageMeter meter({.base = {.input = 2, .output = 10}});
  Usage total = meter.feed(
      R"(data: {"type":"message_start","message":{"usage":{"input_tokens":1000,"output_tokens":1}}})"
      "\n\n");
  EXPECT_EQ(total.input_tokens, 1000);
  total += meter.feed(R"(data: {"type":"message_delta","usage":{"input_tokens":1000,"output_tokens":100}})"
                      "\n\n");
  EXPECT_EQ(total.model_calls, 1);
  EXPECT_EQ(total.output_tokens, 100);
  EXPECT_DOUBLE_EQ(total.cost_usd, 0.003);
}

}  // namespace glovebox::gateway

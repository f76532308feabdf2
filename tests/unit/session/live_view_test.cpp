#include "glovebox/gateway/session/live_view.hpp"

#include "support.hpp"

namespace glovebox::gateway {
namespace {

const auto kFrame = std::get<door::from_agent::Live>(
    door::parse_from_agent(R"({"live":{"type":"frame","jpeg":"AAAA","more":1}})"));

TEST(LiveView, AsksForOneFrameAtATimeAndForNoneWithoutAWatcher) {
  LiveView view;
  std::vector<std::string> sent;
  view.use_browser(
      [&sent](const std::string& text) { sent.push_back(string_member(parse_json(text)["live"], "type")); });
  EXPECT_FALSE(view.hear_agent(kFrame));
  {
    const auto watching = view.watch();
    view.ask_for_frame();
    view.ask_for_frame();
    EXPECT_TRUE(view.hear_agent(kFrame));
    EXPECT_EQ(view.frame_number(), 1);
    EXPECT_EQ(view.frame(), R"({"jpeg":"AAAA","type":"frame"})");
  }
  EXPECT_THAT(sent, testing::ElementsAre("next_frame", "unwatched"));
  EXPECT_TRUE(view.hear_agent(kFrame));
  EXPECT_EQ(view.frame(), "");
}

}  // namespace
}  // namespace glovebox::gateway

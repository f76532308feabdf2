#include "glovebox/agent/engine/conversation_tools.hpp"
#include "glovebox/agent/engine/engine.hpp"
#include "glovebox/base/text.hpp"
#include "support.hpp"

namespace glovebox::agent {

TEST(Engines, EachRowHasItsCodeAndEachFileItsRow) {
  for (const EngineSpec& engine : kEngines) EXPECT_NE(find_engine(engine.name), nullptr) << engine.name;
  for (const auto& file :
       std::filesystem::directory_iterator(GLOVEBOX_SOURCE_DIR "/src/agent/engine/engines"))
    EXPECT_THAT(engine_names(), testing::Contains(replace_all(file.path().stem().string(), "_", "-")));
  EXPECT_EQ(find_engine("made-up"), nullptr);
}

TEST(ConversationTools, EachSpecHasItsCode) {
  struct BlankPage : PageInspector {
    Task<PageSummary> summarize(std::stop_token) override { co_return PageSummary(); }
    Task<std::optional<Control>> identify(std::string, std::string, std::string, std::stop_token) override {
      co_return std::nullopt;
    }
    Task<std::vector<Control>> find_alike(Control, std::stop_token) override {
      co_return std::vector<Control>();
    }
  } page;
  mcp::Server server;
  EXPECT_NO_THROW(register_conversation_tools(server, {}, page));
}

}  // namespace glovebox::agent

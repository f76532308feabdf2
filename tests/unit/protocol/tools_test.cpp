#include "glovebox/protocol/tools.hpp"

#include "support.hpp"

namespace glovebox {

TEST(ToolSpec, ATraitThatIsLeftOutHasItsMostCarefulValue) {
  const ToolSpec spec{.name = "browser_new"};
  EXPECT_EQ(spec.replay.mode, Replay::kNever);
  EXPECT_TRUE(spec.changes_browser());
  EXPECT_FALSE(spec.works_in_users_tab || spec.works_with_secrets || spec.repeats_after_restart);
  EXPECT_TRUE(spec.needs_approval(Confirm::kRisky));
  EXPECT_FALSE(spec.needs_approval(Confirm::kNone));
  EXPECT_EQ(spec.approval_summary({{"count", 2}}), R"(Call browser_new with "{\"count\":2}")");
}

TEST(ToolSpec, ANameThatIsNoToolsHasNoTrait) {
  EXPECT_EQ(find_tool("browser_made_up"), nullptr);
  EXPECT_FALSE(tool_has("browser_made_up", &ToolSpec::runs_in_browser));
  EXPECT_EQ(replay_of("browser_made_up", Json::object()), Replay::kNever);
}

TEST(ToolSpec, EachIsDeclaredOnceAndIsConsistent) {
  for (const ToolSpec& spec : tool_specs()) {
    SCOPED_TRACE(spec.name);
    EXPECT_EQ(find_tool(spec.name), &spec);
    EXPECT_THAT(spec.description, Not(IsEmpty()));
    for (const Json& required : member(spec.input_schema, "required"))
      EXPECT_THAT(spec.argument_names(), testing::Contains(required.get<std::string>()));
    EXPECT_TRUE(spec.read_only || spec.approval != ToolApproval::kNever) << "it acts, and nobody is asked";
    EXPECT_TRUE(spec.runs_in_browser() || spec.makes_actions || spec.replay.mode != Replay::kRecorded)
        << "no page can check it";
    EXPECT_FALSE(spec.runs_in_gateway() && spec.approval == ToolApproval::kAsksItself) << "it cannot ask";
  }
}

TEST(ToolSpec, ACommandIsRiskyAndAWriteIsNot) {
  EXPECT_TRUE(find_tool("run_command")->needs_approval(Confirm::kRisky));
  EXPECT_FALSE(find_tool("write_file")->needs_approval(Confirm::kRisky));
  EXPECT_TRUE(find_tool("write_file")->needs_approval(Confirm::kAll));
  EXPECT_FALSE(find_tool("read_file")->needs_approval(Confirm::kAll));
}

TEST(ToolSpec, ReplayMayDependOnTheArguments) {
  EXPECT_EQ(replay_of("browser_click", {{"target", "Send"}}), Replay::kRecorded);
  EXPECT_EQ(replay_of("browser_click", {{"x", 1}, {"y", 2}}), Replay::kNever);
  EXPECT_EQ(replay_of("browser_tabs", {{"action", "list"}}), Replay::kSkipped);
  EXPECT_EQ(replay_of("browser_tabs", {{"action", "close"}}), Replay::kNever);
}

TEST(ToolSpec, ReleasedToolsKeepTheirOrderAndComeFirst) {
  const auto first_names = [](ToolRunner runner, std::size_t count) {
    std::vector<std::string> names;
    for (const ToolSpec* spec : tools_run_by(runner)) names.push_back(spec->name);
    names.resize(count);
    return names;
  };
  EXPECT_THAT(first_names(ToolRunner::kBrowser, 16),
              ElementsAre("browser_navigate", "browser_snapshot", "browser_read", "browser_click",
                          "browser_fill", "browser_press", "browser_hover", "browser_drag", "browser_scroll",
                          "browser_wait", "browser_dialog", "browser_tabs", "browser_upload",
                          "browser_screenshot", "browser_pdf", "browser_evaluate"));
  EXPECT_THAT(first_names(ToolRunner::kGateway, 3), ElementsAre("run_command", "read_file", "write_file"));
}

}  // namespace glovebox

#include "glovebox/agent/replay/player.hpp"
#include "glovebox/agent/replay/recorder.hpp"
#include "support.hpp"

namespace glovebox::agent {
namespace {

// A turn in which every call is granted and succeeds, on a page that has one link.
struct WillingTurn final : GatewayLink, Person, PageInspector {
  WillingTurn() {
    for (const ToolSpec& spec : tool_specs()) add_tool(spec.name);
    add_tool("browser_undeclared");
  }

  void add_tool(const std::string& name) {
    mcp::Tool tool{.name = name};
    tool.run = [this, name](const Json&, const std::stop_token&) { return succeed(name); };
    server.add(std::move(tool));
  }
  Task<mcp::ToolResult> succeed(std::string name) {
    ran.push_back(std::move(name));
    co_return mcp::ToolResult::success("Done.");
  }

  void send(door::FromAgent) override {}
  Task<bool> request_call(door::from_agent::Call) override { co_return true; }
  Task<mcp::ToolResult> ask_user(AskedQuestion) override { return succeed("ask_user"); }
  Task<> save_state() override { co_return; }

  Task<> wait_until_away(std::stop_token) override { co_return; }
  void set_acting(bool) override {}
  [[nodiscard]] std::stop_token arrival() const override { return {}; }
  [[nodiscard]] bool has_news() const override { return false; }
  std::string take_news() override { return ""; }

  Task<PageSummary> summarize(std::stop_token) override { co_return page; }
  Task<std::optional<Control>> identify(std::string, std::string, std::string, std::stop_token) override {
    co_return controls.front();
  }
  Task<std::vector<Control>> find_alike(Control, std::stop_token) override { co_return controls; }

  PageSummary page{.url = "https://shop.example/"};
  std::vector<Control> controls{Control{.role = "link", .name = "Next", .ref = "e1"}};
  std::vector<std::string> ran;
  mcp::Server server;
  mcp::Client client{server};
  History history;
  SecretMask mask;
  TurnContext context{{.intent = "go on"}, {}, *this, *this, history, client, {mask}};
};

// The recording of a click, a call to the tool, and another click.
Task<Script> record_around(std::string tool) {
  WillingTurn turn;
  Recorder recorder(turn.context, turn);
  co_await recorder.start();
  const Json input = {{"target", "Next"}};
  const std::vector<std::string> calls = {"browser_click", tool, "browser_click"};
  for (const std::string& name : calls) co_await turn.context.act(new_id("call"), name, input);
  const Json stored = co_await recorder.finish();
  co_return read_script(stored).value_or(Script());
}

}  // namespace

ASYNC_TEST(Recorder, RecordsOnlyToolsThatSaySo) {
  std::map<Replay, int> seen;
  for (const ToolSpec& spec : tool_specs()) {
    const Script script = co_await record_around(spec.name);
    const Replay mode = replay_of(spec.name, {{"target", "Next"}});
    const std::map<Replay, std::size_t> steps = {
        {Replay::kNever, 1}, {Replay::kSkipped, 2}, {Replay::kRecorded, 3}};
    EXPECT_EQ(script.steps.size(), steps.at(mode)) << spec.name;
    EXPECT_EQ(script.why_partial.empty(), mode != Replay::kNever) << spec.name;
    ++seen[mode];
  }
  EXPECT_EQ(seen.size(), 3);
}

ASYNC_TEST(Recorder, StopsAtScriptsCommandsAndUndeclaredTools) {
  const std::vector<std::string> tools = {"browser_evaluate", "run_command", "read_file",
                                          "browser_undeclared"};
  for (const std::string& tool : tools) {
    const Script script = co_await record_around(tool);
    EXPECT_EQ(script.steps.size(), 1) << tool;
    EXPECT_THAT(script.why_partial, HasSubstr(tool + " that cannot be recorded"));
  }
}

ASYNC_TEST(Player, RunsNoStepWhoseToolIsNotReplayable) {
  Script script = co_await record_around("browser_hover");
  script.steps.at(1).tool = "browser_evaluate";
  WillingTurn turn;
  const IntentParameters parameters(pattern_of("go on"), "");
  const StepRunner run_step = [&turn](std::string tool, const Json&) {
    return turn.context.act("call_1", std::move(tool), Json::object());
  };
  const Playback played = co_await play(script, parameters, run_step, turn.context, turn);
  EXPECT_THAT(turn.ran, ElementsAre("browser_click"));
  EXPECT_THAT(played.difference, HasSubstr("browser_evaluate that cannot be replayed"));
}

}  // namespace glovebox::agent

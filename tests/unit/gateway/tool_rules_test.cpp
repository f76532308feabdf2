#include "gateway/session/workspace_tools.hpp"
#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/protocol/tools.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

TurnRequest request_with_grants(const std::vector<std::string>& grants) {
  TurnRequest request;
  request.caller.grants = Grants(grants);
  return request;
}

}  // namespace

TEST(WorkspaceTools, EachSpecHasItsCodeAndTheReverse) {
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kGateway))
    EXPECT_TRUE(workspace_tools().contains(spec->name)) << spec->name;
  for (const auto& [name, code] : workspace_tools())
    EXPECT_TRUE(tool_has(name, &ToolSpec::runs_in_gateway)) << name;
}

TEST(ToolRules, AnyOneOfAToolsGrantsWillDo) {
  EXPECT_EQ(request_with_grants({}).why_not_granted("read_file"), R"(read_file needs the grant "files".)");
  EXPECT_EQ(request_with_grants({"files"}).why_not_granted("read_file"), std::nullopt);
  EXPECT_EQ(request_with_grants({"shell"}).why_not_granted("read_file"), std::nullopt);
  EXPECT_EQ(request_with_grants({"files"}).why_not_granted("run_command"),
            R"(run_command needs the grant "shell".)");
  EXPECT_EQ(request_with_grants({}).why_not_granted("browser_click"), std::nullopt);
}

TEST(ToolRules, AScriptIsOffNearSecretsAndInAUsersTab) {
  TurnRequest request = request_with_grants({"evaluate"});
  EXPECT_EQ(request.why_not_granted("browser_evaluate"), std::nullopt);
  request.settings.secrets = PageSecrets();
  EXPECT_EQ(request.why_not_granted("browser_evaluate"),
            "browser_evaluate is off in a session that has had secrets, as a script could read them.");
  request.settings.browser = "brw_1";
  EXPECT_EQ(request.why_not_granted("browser_evaluate"),
            "browser_evaluate is off in a user's tab, where no script may run.");
  EXPECT_EQ(request.why_not_granted("browser_fill"), std::nullopt);
}

}  // namespace glovebox::gateway

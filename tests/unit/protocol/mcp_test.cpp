#include "glovebox/protocol/mcp.hpp"

#include "support.hpp"

namespace glovebox {
namespace {

Task<mcp::ToolResult> echo(Json arguments, std::stop_token) {
  co_return mcp::ToolResult::success(Fields(arguments, {"text"}).required_string("text"));
}

}  // namespace

ASYNC_TEST(Mcp, BadArgumentsAreAResultAndAnUnknownToolIsAnError) {
  mcp::Server server;
  server.add({.name = "echo", .run = echo});
  mcp::Client client(server);
  co_await client.initialize();
  const Json tools = co_await client.list_tools();
  EXPECT_EQ(tools.at(0).at("name"), "echo");

  const Json arguments = {{"text", "hello"}};
  const auto said = co_await client.call_tool("echo", arguments, std::stop_token());
  EXPECT_EQ(said.text(), "hello");
  const auto wrong = co_await client.call_tool("echo", Json(), std::stop_token());
  EXPECT_TRUE(wrong.is_error);
  const std::string unknown = co_await error_of_task(client.call_tool("ecko", Json(), std::stop_token()));
  EXPECT_THAT(unknown, HasSubstr("The tools are: echo"));
}

}  // namespace glovebox

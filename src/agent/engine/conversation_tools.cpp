#include "glovebox/agent/engine/conversation_tools.hpp"

#include <fmt/format.h>

#include "glovebox/base/url.hpp"
#include "glovebox/protocol/intent_pattern.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

using ConversationTool = Task<mcp::ToolResult>(TurnContext& turn, PageInspector& inspector, Json arguments);

Task<mcp::ToolResult> run_task_failed(TurnContext& /*turn*/, PageInspector& /*inspector*/, Json arguments) {
  co_return mcp::ToolResult::success(Fields(arguments, {"reason"}).required_string("reason"));
}

// The answer was written before the reply's actions ran, so something must have checked them for the model.
Task<mcp::ToolResult> run_task_done(TurnContext& turn, PageInspector& /*inspector*/, Json arguments) {
  std::ignore = Fields(arguments, {"answer"}).required_string("answer");
  if (!turn.spec().output_schema.is_null())
    throw invalid_request("Not ended: reply with the JSON value instead.");
  if (turn.history().progress().has_unchecked_action)
    throw invalid_request(
        "Not ended: nothing has checked the last action. Read its result, and then answer.");
  co_return mcp::ToolResult::success("The turn has ended.");
}

// The history takes the note from the journal, once the call has succeeded.
Task<mcp::ToolResult> run_note(TurnContext& turn, PageInspector& /*inspector*/, Json arguments) {
  const Fields fields(arguments, {"text", "replace"});
  const std::size_t kept =
      fields.boolean("replace").value_or(false) ? 0 : turn.history().notebook().text().size();
  if (kept + fields.required_string("text").size() > Notebook::kMaxBytes) {
    throw invalid_request(fmt::format(
        R"(Not noted: your notes may hold {} bytes, and have {}. Write them anew and shorter with "replace", or keep data in a file.)",
        Notebook::kMaxBytes, turn.history().notebook().text().size()));
  }
  co_return mcp::ToolResult::success("Noted.");
}

Task<mcp::ToolResult> run_ask_user(TurnContext& turn, PageInspector& inspector, Json arguments) {
  AskedQuestion question = question_in_arguments(arguments);
  if (!turn.spec().interactive)
    co_return mcp::ToolResult::success(
        "The turn ends with this question. Any answer comes as the user's next request.");
  if (question.secret) {
    const PageSummary page = co_await inspector.summarize(turn.stop());
    if (const std::string site = site_of_url(page.url); !site.empty())
      question.site = split_url(site).server.host;
  }
  const bool is_takeover = question.takeover.value_or(false);
  mcp::ToolResult result = co_await turn.ask_user(std::move(question));
  co_await turn.person().wait_until_away(turn.stop());
  // In their own tab, a user acts with no takeover, and so leaves no news.
  if (!is_takeover || result.is_error || turn.person().has_news()) co_return result;
  const mcp::ToolResult page = co_await turn.prepare("browser_snapshot", Json::object());
  co_return mcp::ToolResult::success(result.text() + "\n" + page.text());
}

Task<mcp::ToolResult> run_offered_recording(TurnContext& turn, PageInspector& /*inspector*/, Json arguments) {
  return turn.run_recording(std::move(arguments));
}

}  // namespace

void register_conversation_tools(mcp::Server& server, const CurrentTurn& turn, PageInspector& inspector) {
  const std::map<std::string, ConversationTool*> code = {{"task_failed", run_task_failed},
                                                         {"task_done", run_task_done},
                                                         {"note", run_note},
                                                         {"run_recording", run_offered_recording},
                                                         {"ask_user", run_ask_user}};
  for (const ToolSpec* spec : tools_run_by(ToolRunner::kConversation)) {
    mcp::Tool tool = spec->definition();
    tool.run = [turn, &inspector, run = code.at(spec->name)](Json arguments, const std::stop_token&) {
      return run(turn(), inspector, std::move(arguments));
    };
    server.add(std::move(tool));
  }
}

}  // namespace glovebox::agent

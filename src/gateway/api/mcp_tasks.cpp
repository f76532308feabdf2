// A caller's saved tasks, as tools.

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "mcp_call.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kTaskToolPrefix = "task_";
constexpr int kMostTasksListed = 100;

mcp::ToolResult result_of_run(const RunRecord& run) {
  const Json shown = describe_run(run);
  std::string text = fmt::format("The run's status is {}. ", string_member(shown, "status"));
  if (run.status == RunStatus::kCompleted)
    text = value_as_text(shown["output"].is_null() ? shown["text"] : shown["output"]);
  if (run.status == RunStatus::kWaiting)
    text += fmt::format("A person must answer POST /api/approvals/{}: {}\n", run.approval_id,
                        string_member(shown["approval"], "summary"));
  if (!run.has_ended()) text += "Do not start it again. Call wait_for_result with its run_id.";
  mcp::ToolResult result = mcp::ToolResult::success(
      fmt::format("{}{}\n(run_id: {})", text, string_member(run.error, "message"), run.run_id));
  result.is_error = run.has_ended() && run.status != RunStatus::kCompleted;
  result.structured = shown;
  return result;
}

Task<mcp::ToolResult> run_task(McpCall& mcp_call, std::string name, Json arguments, std::stop_token stop) {
  Call& call = mcp_call.call;
  const std::optional<Idempotency> idempotency =
      take_idempotency(mcp_call, std::string(kTaskToolPrefix) + name, arguments);
  const double wait_s = call.seconds_parameter("wait_s").value_or(kUsualMcpWaitSeconds);
  const RunRecord run =
      co_await mcp_call.endpoint.tasks.start(call.caller, name, std::move(arguments), idempotency);
  co_return co_await wait_for_run(mcp_call, run, wait_s, std::move(stop));
}

mcp::Tool tool_for_task(McpCall& mcp_call, const TaskRecord& task) {
  const Json& body = member(task.content, "task");
  mcp::Tool tool{.name = std::string(kTaskToolPrefix) + task.current.name,
                 .description = clip(string_member(body, "description"), 1000),
                 .input_schema = member(body, "parameters"),
                 .run = std::bind_front(run_task, std::ref(mcp_call), task.current.name)};
  if (tool.description.empty()) {
    std::vector<std::string> intents;
    for (const Json& step : member(body, "steps")) intents.push_back(string_member(step, "intent"));
    tool.description = clip(fmt::format("A saved task: {}", fmt::join(intents, "; then ")), 1000);
  }
  tool.input_schema["type"] = "object";
  tool.input_schema["properties"]["idempotency_key"] = idempotency_key_schema();
  return tool;
}

}  // namespace

Task<mcp::ToolResult> wait_for_run(McpCall& mcp_call, RunRecord run, double wait_s, std::stop_token stop) {
  mcp_call.call.count_as_stream();
  const std::function<bool(const RunRecord&)> asks_anew = [known = run.approval_id](const RunRecord& now) {
    return now.status == RunStatus::kWaiting && now.approval_id != known;
  };
  for (const Deadline leave_at = after(seconds(wait_s));;) {
    const Deadline heartbeat = after(kMcpHeartbeat);
    run = co_await mcp_call.endpoint.tasks.wait(run, std::min(heartbeat, leave_at), stop, asks_anew);
    mcp_call.call.caller.require_valid();
    if (Clock::now() < heartbeat) co_return result_of_run(run);
    co_await mcp_call.send_early(": keep-alive\n\n");
  }
}

Task<> add_task_tools(McpCall& mcp_call, mcp::Server& server) {
  TaskStore& store = mcp_call.endpoint.tasks.store();
  const CallerId caller = mcp_call.call.caller.id();
  const std::string called = string_member(member(mcp_call.message, "params"), "name");
  if (member(mcp_call.message, "method") == "tools/list") {
    const std::vector<TaskRecord> tasks = co_await store.own(caller, kMostTasksListed);
    for (const TaskRecord& task : tasks) server.add(tool_for_task(mcp_call, task));
  } else if (called.starts_with(kTaskToolPrefix)) {
    const auto task = co_await store.find(caller, called.substr(kTaskToolPrefix.size()), 0);
    if (task) server.add(tool_for_task(mcp_call, *task));
  }
}

}  // namespace glovebox::gateway

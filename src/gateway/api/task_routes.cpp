#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/tasks/tasks.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

// A run usually has its session by then.
constexpr auto kWaitForSession = std::chrono::milliseconds(500);

Task<TaskRecord> find_task(Call& call, Tasks& tasks) {
  const CallerId owner = call.named_owner();
  return tasks.find(owner, call.path_values.at(0), call.count_parameter("version").value_or(0));
}

Task<> put_task(Call& call, Tasks& tasks) {
  Json body = co_await call.read_json();
  Json task = co_await tasks.put(call.caller, call.path_values.at(0), std::move(body));
  co_await call.reply(200, std::move(task));
}

Task<> save_session_as_task(Call& call, Tasks& tasks, Sessions& sessions) {
  const SessionRecord session = co_await find_session(call, sessions);
  const Json request = co_await call.read_json();
  const std::string name =
      Fields(request, {"name"}).string("name").value_or("session-" + session.session_id.substr(4, 8));
  const auto earlier = co_await tasks.store().find(call.caller.id(), name, 0);
  if (earlier)
    throw Error(ErrorCode::kConflict,
                "There is a task " + name + R"( already. Give another "name", or delete it.)");
  Json body = co_await tasks.body_from(session);
  Json task = co_await tasks.put(call.caller, name, std::move(body));
  co_await call.reply(201, std::move(task));
}

Task<> list_tasks(Call& call, Tasks& tasks) {
  const auto listed = co_await tasks.store().list(call.caller.id(), call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_task, &TaskRecord::key));
}

Task<> get_task(Call& call, Tasks& tasks) {
  const TaskRecord task = co_await find_task(call, tasks);
  co_await call.reply(200, describe_task(task));
}

Task<> list_versions(Call& call, Tasks& tasks) {
  const TaskRecord task = co_await find_task(call, tasks);
  const auto listed = co_await tasks.store().versions(task.key, call.cursor(), call.page_size() + 1);
  const auto version_of = [](const TaskRecord& one) { return one.current.version; };
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_task, version_of));
}

Task<> delete_task(Call& call, Tasks& tasks) {
  const TaskRecord task = co_await find_task(call, tasks);
  co_await tasks.store().erase(task.key);
  co_await call.reply_with_nothing();
}

// Until it ends, or waits for another approval than `known`.
Task<RunRecord> wait_for_news(Call& call, Tasks& tasks, RunRecord run, double wait_s, std::string known) {
  if (wait_s == 0 || run.has_ended()) co_return run;
  call.count_as_stream();
  const std::function<bool(const RunRecord&)> is_news = [&known](const RunRecord& now) {
    return now.status == RunStatus::kWaiting && now.approval_id != known;
  };
  run = co_await tasks.wait(run, after(seconds(wait_s)), std::stop_token(), is_news);
  call.caller.require_valid();
  co_return run;
}

Task<> start_run(Call& call, const Config& config, const Sealer& sealer, Tasks& tasks) {
  const Json body = co_await call.read_json();
  const Fields fields(body, {"input", "wait_s"});
  const double wait_s =
      fields.number("wait_s", 0, kLongestTurnSeconds).value_or(call.seconds_parameter("wait_s").value_or(0));
  const std::string name = call.path_values.at(0);
  const auto idempotency =
      parse_idempotency(call.exchange.request().headers, Json::array({name, member(body, "input")}), sealer);
  RunRecord run = co_await tasks.start(call.caller, name, member(body, "input"), idempotency);
  call.set_location(config.server.link_to("/api/runs/" + run.run_id));
  run = co_await wait_for_news(call, tasks, run, wait_s, "");
  const std::function<bool(const RunRecord&)> has_begun = [](const RunRecord& now) {
    return now.session != 0 || now.status == RunStatus::kWaiting;
  };
  run = co_await tasks.wait(run, after(kWaitForSession), std::stop_token(), has_begun);
  co_await call.reply(run.has_ended() ? 200 : 202, describe_run(run));
}

Task<> list_runs(Call& call, Tasks& tasks) {
  const auto listed =
      co_await tasks.runs().list(call.caller.id(), call.query["task"], call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_run, &RunRecord::key));
}

Task<> get_run(Call& call, Tasks& tasks) {
  const double wait_s = call.seconds_parameter("wait_s").value_or(0);
  RunRecord run = co_await tasks.find_run(call.caller.id(), call.path_values.at(0));
  const std::string known = run.approval_id;
  run = co_await wait_for_news(call, tasks, run, wait_s, known);
  co_await call.reply(200, describe_run(run));
}

Task<> cancel_run(Call& call, Tasks& tasks) {
  RunRecord run = co_await tasks.find_run(call.caller.id(), call.path_values.at(0));
  run = co_await tasks.cancel(run);
  co_await call.reply(200, describe_run(run));
}

Task<> delete_run(Call& call, Tasks& tasks) {
  const RunRecord run = co_await tasks.find_run(call.caller.id(), call.path_values.at(0));
  if (run.batch != 0)
    throw Error(ErrorCode::kConflict, "This run is a row of " + run.batch_id + ". Delete that batch.");
  if (!run.has_ended()) throw Error(ErrorCode::kConflict, "The run has not ended. Cancel it first.");
  co_await tasks.runs().erase(run.key);
  co_await call.reply_with_nothing();
}

}  // namespace

Routes task_routes(const Config& config, const Sealer& sealer, Tasks& tasks, Sessions& sessions) {
  const std::vector<Grant> to_run = {Grant::kIntent, Grant::kSandbox};
  return {
      {"GET", "/api/tasks", given(list_tasks, tasks), {}, {"limit", "cursor"}},
      {"PUT", "/api/tasks/{name}", given(put_task, tasks), to_run},
      {"GET", "/api/tasks/{name}", given(get_task, tasks), {}, {"version", "subject"}},
      {"DELETE", "/api/tasks/{name}", given(delete_task, tasks), {}, {"subject"}},
      {"GET", "/api/tasks/{name}/versions", given(list_versions, tasks), {}, {"limit", "cursor", "subject"}},
      {"POST", "/api/sessions/{session_id}/task", given(save_session_as_task, tasks, sessions), to_run},
      {"POST", "/api/tasks/{name}/runs", given(start_run, config, sealer, tasks), to_run, {"wait_s"}},
      {"GET", "/api/runs", given(list_runs, tasks), {}, {"limit", "cursor", "task"}},
      {"GET", "/api/runs/{run_id}", given(get_run, tasks), {}, {"wait_s"}},
      {"DELETE", "/api/runs/{run_id}", given(delete_run, tasks)},
      {"POST", "/api/runs/{run_id}/cancel", given(cancel_run, tasks)},
  };
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/tasks/tasks.hpp"

#include <fmt/format.h>

#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/tasks/template.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kLongestCancel = std::chrono::seconds(10);

// Adds a parameter for each quoted value, whose default is that value.
std::string with_parameters(const std::string& intent, Json& properties) {
  const IntentPattern pattern = pattern_of(escape_references(intent));
  std::vector<std::string> references;
  for (const std::string& escaped : pattern.values) {
    const std::string value = replace_all(escaped, "$${", "${");
    if (value.find("{{") != std::string::npos) {
      references.push_back(value.starts_with("{{") && value.ends_with("}}") ? escaped : '"' + escaped + '"');
      continue;
    }
    const auto known = std::find_if(properties.begin(), properties.end(),
                                    [&value](const Json& one) { return one["default"] == value; });
    const std::string name =
        known != properties.end() ? known.key() : fmt::format("value{}", properties.size() + 1);
    properties[name] = {{"type", "string"}, {"default", value}};
    references.push_back("${" + name + "}");
  }
  return fill_placeholders(pattern.text, references);
}

Json step_from(const TurnSpec& spec, Json& properties) {
  Json step = {{"intent", with_parameters(spec.intent, properties)}};
  if (!spec.url.empty()) step["url"] = escape_references(spec.url);
  if (!spec.context.empty()) step["context"] = escape_references(spec.context);
  if (!spec.output_schema.is_null()) step["output_schema"] = spec.output_schema;
  if (!spec.direct) step["direct"] = false;
  if (spec.replay) step["replay"] = true;
  if (spec.interactive) step["interactive"] = true;
  return step;
}

}  // namespace

Json describe_task(const TaskRecord& task) {
  Json shown =
      task.content.is_null() ? Json::object() : TaskDefinition::shown_form(member(task.content, "task"));
  shown.update({{"name", task.current.name},
                {"version", task.current.version},
                {"subject", task.owner.subject.empty() ? Json() : Json(task.owner.subject)},
                {"created_at", to_rfc3339(task.created_ms)},
                {"updated_at", to_rfc3339(task.updated_ms)},
                {"next_run_at", task.next_fire_ms == 0 ? Json() : Json(to_rfc3339(task.next_fire_ms))}});
  return shown;
}

Task<Json> Tasks::put(Caller caller, std::string name, Json body) {
  if (!is_plain_name(name))
    throw invalid_request(
        fmt::format(R"(A task's name must be 1 to 58 letters, digits, "_" and "-", not {}.)", quote(name)));
  const std::optional<TaskRecord> earlier = co_await store().find(caller.id(), name, 0);
  TaskRecord task = earlier.value_or(TaskRecord{.owner = caller.id(), .current = {.name = name}});
  const Json before = member(task.content, "task");
  const bool makes_secret = member(body, "webhook").is_object() &&
                            member(body["webhook"], "secret").is_null() &&
                            member(before, "webhook").is_null();
  std::optional<TaskDefinition> definition;
  const std::function<void()> read = [&] {
    body = TaskDefinition::stored_form(std::move(body), before);
    definition.emplace(body).require_allowed(caller, context_.config);
  };
  co_await run_blocking(read);
  const Json content = {{"task", body}, {"caller", to_stored(caller)}};
  const bool has_stopped = !member(body, "schedule").is_null() && task.next_fire_ms == 0;
  if (content == task.content && !has_stopped) co_return describe_task(task);

  co_await quota_.require_room(caller);
  const auto times_of = [](const Json& form) {
    return Json::array(
        {member(member(form, "schedule"), "cron"), member(member(form, "schedule"), "time_zone")});
  };
  std::optional<std::int64_t> next_fire_ms;
  if (definition && (times_of(body) != times_of(before) || has_stopped)) {
    const std::optional<Schedule>& schedule = definition->schedule();
    next_fire_ms = schedule ? schedule->cron.next_after(now_ms()).value_or(0) : 0;
  }
  task.content = content;
  task = co_await store().put(task, next_fire_ms);
  Json shown = describe_task(task);
  if (makes_secret) shown["webhook"]["secret"] = body["webhook"]["secret"];
  co_return shown;
}

Task<Json> Tasks::body_from(SessionRecord session) {
  SessionStore& sessions = context_.storage.sessions();
  const std::vector<Json> requests =
      co_await sessions.completed_requests(session.key, TaskDefinition::kMaxSteps + 1);
  const std::optional<SessionHead> head = co_await sessions.load_head(session.key);
  if (requests.empty() || !head)
    throw Error(ErrorCode::kConflict, "The session has completed no intent, so there is nothing to save.");
  Json body = Json::object();
  for (const std::string_view name : session_fields()) {
    if (const Json& value = member(head->record.settings, name); !value.is_null() && name != "secrets")
      body[name] = value;
  }
  // What a person answered, such as a code, was for that once.
  for (const auto& held : member(head->secrets, "current").items()) {
    const char* kind = string_member(held.value(), "totp").empty() ? "value" : "totp";
    if (member(held.value(), "is_answer") != true)
      body["secrets"][held.key()] = {{kind, member(held.value(), kind)},
                                     {"domains", member(held.value(), "domains")}};
  }
  Json properties = Json::object();
  for (const Json& request : requests)
    body["steps"].push_back(step_from(request.get<TurnSpec>(), properties));
  if (!properties.empty()) body["parameters"] = {{"type", "object"}, {"properties", std::move(properties)}};
  co_return body;
}

Task<TaskRecord> Tasks::find(CallerId owner, std::string name, std::int64_t version) {
  auto task = co_await store().find(std::move(owner), name, version);
  if (!task) {
    throw Error(ErrorCode::kNotFound,
                fmt::format("There is no task {}{}. GET /api/tasks lists them.", quote(name),
                            version == 0 ? "" : fmt::format(" with the version {}", version)));
  }
  co_return std::move(*task);
}

Task<std::pair<TaskVersion, std::shared_ptr<const TaskDefinition>>> Tasks::runnable(Caller caller,
                                                                                    std::string name) {
  const TaskRecord task = co_await find(caller.id(), std::move(name));
  const auto definition = co_await dispatcher_.definition_of(task.current);
  const std::function<void()> check = [&] { definition->require_runnable(caller, context_.config); };
  co_await run_blocking(check);
  co_await quota_.require_room(caller);
  co_return std::pair(task.current, definition);
}

Task<RunRecord> Tasks::start(Caller caller, std::string name, Json input,
                             std::optional<Idempotency> idempotency) {
  const auto task = co_await runnable(caller, std::move(name));
  RunState state{.caller = to_stored(caller)};
  const std::function<void()> check = [&] { state.input = task.second->checked_input(std::move(input)); };
  try {
    co_await run_blocking(check);
  } catch (const BadValue& bad) {
    throw invalid_request(fmt::format("{}: {}", quote("input." + bad.name), bad.what()));
  }
  RunRecord run{.run_id = new_id("run"),
                .owner = caller.id(),
                .task = task.first,
                .created_ms = now_ms(),
                .state = to_stored(state)};
  run = co_await runs().add(run, std::move(idempotency));
  dispatcher_.wake();
  co_return run;
}

Task<RunRecord> Tasks::find_run(CallerId caller, std::string run_id) {
  auto run = co_await runs().find(std::move(caller), run_id);
  if (!run)
    throw Error(ErrorCode::kNotFound, "There is no run " + quote(run_id) + ". GET /api/runs lists them.");
  co_return std::move(*run);
}

Task<RunRecord> Tasks::wait(RunRecord run, Deadline deadline, std::stop_token stop,
                            std::function<bool(const RunRecord&)> is_enough) {
  const std::shared_ptr<Signal> changes = dispatcher_.changes_of(run.run_id);
  for (bool is_first = true;; is_first = false) {
    if (run.has_ended() || is_enough(run) || Clock::now() >= deadline || stop.stop_requested() ||
        context_.sessions.stopped().stop_requested())
      co_return run;
    if (!is_first) co_await changes->wait(std::min(deadline, after(kRunPollPeriod)), stop);
    try {
      run = co_await find_run(run.owner, run.run_id);
    } catch (const Error& failure) {
      if (!may_pass(failure)) throw;
    }
  }
}

Task<RunRecord> Tasks::cancel(RunRecord run) {
  const std::function<bool(const RunRecord&)> has_let_go = [](const RunRecord& now) {
    return now.status != RunStatus::kRunning;
  };
  for (const Deadline deadline = after(kLongestCancel);
       !run.has_ended() && Clock::now() < deadline && !context_.sessions.stopped().stop_requested();) {
    if (run.status == RunStatus::kRunning) {
      co_await runs().ask_to_cancel(run.key);
      dispatcher_.wake_for_cancel();
      run = co_await wait(run, deadline, std::stop_token(), has_let_go);
      continue;
    }
    end_run(run, RunStatus::kCancelled, Error(ErrorCode::kCancelled, "The run was cancelled."));
    const bool is_saved = co_await dispatcher_.save(run);
    if (!is_saved) run = co_await find_run(run.owner, run.run_id);
  }
  co_return run;
}

Task<> Tasks::answer(RunRecord run, bool approves, AuditEntry by_whom) {
  const Error too_late(ErrorCode::kConflict,
                       "The approval is no longer waiting: it was answered, or its run has ended.");
  if (run.status != RunStatus::kWaiting) throw Error(too_late);
  RunState state = run_state_from(run.state);
  state.is_approved = approves;
  if (!run.state.is_null()) run.state = to_stored(state);
  run.status = RunStatus::kQueued;
  if (!approves)
    end_run(run, RunStatus::kCancelled,
            Error(ErrorCode::kCancelled, "A person declined step " + state.step_name + "."));
  const bool is_saved = co_await dispatcher_.save(run);
  if (!is_saved) throw Error(too_late);
  by_whom.message = fmt::format("{} of {}: {}", run.approval_id, run.run_id,
                                to_string(approves ? Verdict::kApproved : Verdict::kDenied));
  audit_.record(by_whom);
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/tasks/run_state.hpp"

namespace glovebox::gateway {

// NOLINTBEGIN(misc-use-internal-linkage)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StepResult, name, turn_id, text, output)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(RunState, input, caller, is_scheduled, session_id,
                                                earlier_rows, steps, usage, files, step_name, turn_id,
                                                approval_summary, is_approved, failures, may_have_acted,
                                                is_in_doubt)
// NOLINTEND(misc-use-internal-linkage)

namespace {

Json text_or_null(const std::string& text) {
  return text.empty() ? Json() : Json(text);
}

Json time_or_null(std::int64_t unix_ms) {
  return unix_ms == 0 ? Json() : Json(to_rfc3339(unix_ms));
}

}  // namespace

Json to_stored(const RunState& state) {
  return state;
}

RunState run_state_from(const Json& stored) {
  return stored.is_object() ? stored.get<RunState>() : RunState();
}

Json describe_error(const Error& error) {
  return {{"code", error.code()}, {"message", error.message()}};
}

Json describe_run(const RunRecord& run) {
  const RunState state = run_state_from(run.state);
  const bool is_complete = run.status == RunStatus::kCompleted && !state.steps.empty();
  const char* trigger = state.is_scheduled ? "schedule" : "request";
  return {{"run_id", run.run_id},
          {"task", run.task.name},
          {"version", run.task.version},
          {"subject", text_or_null(run.owner.subject)},
          {"trigger", run.batch == 0 ? trigger : "batch"},
          {"batch_id", text_or_null(run.batch_id)},
          {"row", run.batch == 0 ? Json() : Json(run.row)},
          {"status",
           to_string(run.status == RunStatus::kQueued && run.batch == 0 ? RunStatus::kRunning : run.status)},
          {"session_id", text_or_null(state.session_id)},
          {"input", state.input},
          {"output", is_complete ? state.steps.back().output : Json()},
          {"text", is_complete ? state.steps.back().text : ""},
          {"files", state.files},
          {"error", run.error},
          {"steps", state.steps},
          {"step", text_or_null(state.step_name)},
          {"may_have_acted", state.may_have_acted},
          {"approval", run.status == RunStatus::kWaiting
                           ? Json{{"approval_id", run.approval_id}, {"summary", state.approval_summary}}
                           : Json()},
          {"usage", state.usage},
          {"created_at", to_rfc3339(run.created_ms)},
          {"ended_at", time_or_null(run.ended_ms)}};
}

Json describe_approval(const RunRecord& waiting) {
  const RunState state = run_state_from(waiting.state);
  return {{"approval_id", waiting.approval_id},
          {"run_id", waiting.run_id},
          {"task", waiting.task.name},
          {"session_id", text_or_null(state.session_id)},
          {"turn_id", nullptr},
          {"call_id", nullptr},
          {"summary", state.approval_summary},
          {"expires_at", nullptr}};
}

Json describe_batch(const BatchRecord& batch, const RowCounts& counts) {
  Json shown_counts;
  std::int64_t total = 0;
  for (std::size_t at = 0; at < static_cast<std::size_t>(RunStatus::kSkipped); ++at) {
    const auto found = counts.find(static_cast<RunStatus>(at));
    const std::int64_t count = found == counts.end() ? 0 : found->second;
    shown_counts[kRunStatusNames.at(at)] = count;
    total += count;
  }
  shown_counts["total"] = total;
  RunStatus status = batch.stop_status.value_or(RunStatus::kFailed);
  if (shown_counts["completed"] == total) status = RunStatus::kCompleted;
  return {{"batch_id", batch.batch_id},
          {"task", batch.task.name},
          {"version", batch.task.version},
          {"subject", text_or_null(batch.owner.subject)},
          {"status", to_string(batch.ended_ms == 0 ? RunStatus::kRunning : status)},
          {"counts", std::move(shown_counts)},
          {"concurrency", batch.concurrency},
          {"max_cost_usd", batch.max_cost_usd < 0 ? Json() : Json(batch.max_cost_usd)},
          {"cost_usd", round_usd(batch.spent_usd)},
          {"error", batch.error},
          {"ignored_columns", member(batch.details, "ignored_columns")},
          {"created_at", to_rfc3339(batch.created_ms)},
          {"ended_at", time_or_null(batch.ended_ms)}};
}

}  // namespace glovebox::gateway

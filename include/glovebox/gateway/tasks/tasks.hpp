#pragma once

#include "glovebox/gateway/tasks/dispatcher.hpp"

namespace glovebox::gateway {

// Saved tasks and their runs, as the routes see them. Failures are Errors with the API's codes.
class Tasks {
 public:
  Tasks(Dispatcher& dispatcher, StorageQuota& quota, Audit& audit)
      : dispatcher_(dispatcher), context_(dispatcher.context()), quota_(quota), audit_(audit) {}

  // Gives the task as it is shown, with its webhook's secret if that was made. An unchanged task keeps its
  // version.
  Task<Json> put(Caller caller, std::string name, Json body);
  // The body for a task whose steps are the intents that the session completed. Their quoted values become
  // parameters.
  Task<Json> body_from(SessionRecord session);
  // Version 0 is the latest.
  Task<TaskRecord> find(CallerId owner, std::string name, std::int64_t version = 0);
  // The latest version of the caller's own task, if that caller may run it now.
  Task<std::pair<TaskVersion, std::shared_ptr<const TaskDefinition>>> runnable(Caller caller,
                                                                               std::string name);

  Task<RunRecord> start(Caller caller, std::string name, Json input, std::optional<Idempotency> idempotency);
  Task<RunRecord> find_run(CallerId caller, std::string run_id);
  // Until `is_enough`, the run's end, the deadline, a stop, or the gateway's own.
  Task<RunRecord> wait(RunRecord run, Deadline deadline, std::stop_token stop,
                       std::function<bool(const RunRecord&)> is_enough);
  // Waits a while for it to end.
  Task<RunRecord> cancel(RunRecord run);
  Task<> answer(RunRecord run, bool approves, AuditEntry by_whom);

  [[nodiscard]] TaskStore& store() const { return context_.storage.tasks(); }
  [[nodiscard]] RunStore& runs() const { return context_.storage.runs(); }

 private:
  Dispatcher& dispatcher_;
  const TaskContext& context_;
  StorageQuota& quota_;
  Audit& audit_;
};

// What another gateway takes as the body of a PUT, with no secret.
Json describe_task(const TaskRecord& task);

// How often one who waits looks again for what another replica may have done.
inline constexpr auto kRunPollPeriod = std::chrono::milliseconds(250);

}  // namespace glovebox::gateway

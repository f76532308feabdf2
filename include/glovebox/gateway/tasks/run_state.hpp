#pragma once

#include "glovebox/gateway/store/batch_store.hpp"
#include "glovebox/protocol/usage.hpp"

namespace glovebox::gateway {

// A step that has completed.
struct StepResult {
  std::string name;
  std::string turn_id;
  std::string text;
  Json output;
};

// All that a run needs to go on, apart from its task. Its members' names are stored.
struct RunState {
  Json input;
  Json caller;
  bool is_scheduled = false;
  std::string session_id;
  int earlier_rows = 0;  // in that session
  std::vector<StepResult> steps;
  Usage usage;
  std::vector<std::string> files;

  // Of the next step.
  std::string step_name;
  std::string turn_id;  // chosen before the turn is sent, so that it is never sent twice
  std::string approval_summary;
  bool is_approved = false;
  int failures = 0;
  bool may_have_acted = false;
  bool is_in_doubt = false;  // an action's outcome is unknown
};

Json to_stored(const RunState& state);
RunState run_state_from(const Json& stored);

// As the API and webhooks show them.
Json describe_run(const RunRecord& run);
Json describe_approval(const RunRecord& waiting);
Json describe_batch(const BatchRecord& batch, const RowCounts& counts);
Json describe_error(const Error& error);

}  // namespace glovebox::gateway

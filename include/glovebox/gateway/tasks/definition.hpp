#pragma once

#include "glovebox/gateway/session/turn_request.hpp"
#include "glovebox/gateway/tasks/cron.hpp"
#include "glovebox/gateway/tasks/parameters.hpp"
#include "glovebox/gateway/tasks/run_state.hpp"

namespace glovebox::gateway {

struct Step {
  std::string name;  // its number from 1, if it was given none
  Json turn;         // the fields of its turn, with references
  int retries = 0;
  std::optional<std::string> approval;  // what a person is asked before it, if one is. Empty is its intent
};

struct Schedule {
  Cron cron;
  Json input;
  bool skips_missed = false;
  bool skips_overlapping = true;
};

// One version of a task, whose form has been checked. What its caller may ask for is checked again at each
// use.
class TaskDefinition {
 public:
  static constexpr std::size_t kMaxSteps = 50;

  // Takes what stored_form() gives. Throws invalid_request.
  explicit TaskDefinition(Json body);

  // The body of a PUT without what only GET adds, and with the secrets that it leaves out taken from
  // `earlier`.
  static Json stored_form(Json body, const Json& earlier);
  // Without the secrets' values.
  static Json shown_form(Json stored);

  // Throws not_granted or invalid_request.
  void require_allowed(const Caller& caller, const Config& config) const;
  // The same, and conflict if a secret has no value.
  void require_runnable(const Caller& caller, const Config& config) const;
  // Parameters::checked(), and whether every step can be made of it.
  [[nodiscard]] Json checked_input(Json input) const;

  [[nodiscard]] SessionSettings session_settings(const Caller& caller, const Config& config) const;
  // These two are for the run's next step.
  [[nodiscard]] TurnRequest next_turn(const RunState& run, bool is_row, const Caller& caller,
                                      const Config& config) const;
  [[nodiscard]] std::string approval_summary(const RunState& run) const;

  [[nodiscard]] const Parameters& parameters() const { return parameters_; }
  [[nodiscard]] const std::vector<Step>& steps() const { return steps_; }
  [[nodiscard]] const std::optional<Schedule>& schedule() const { return schedule_; }
  [[nodiscard]] const std::optional<Webhook>& webhook() const { return webhook_; }
  [[nodiscard]] int rows_per_session() const { return rows_per_session_; }
  [[nodiscard]] bool rows_replay() const;
  // The members of the last step's output, if it declares any.
  [[nodiscard]] std::vector<std::string> output_names() const;

 private:
  void add_step(const Json& field);
  void check_reference(const std::string& reference) const;
  void read_schedule(const Json& field);
  [[nodiscard]] Json value_of(const std::string& reference, const RunState& run) const;

  Json body_;
  Json session_fields_ = Json::object();
  Parameters parameters_;
  std::vector<Step> steps_;
  std::optional<Schedule> schedule_;
  std::optional<Webhook> webhook_;
  int rows_per_session_ = 1;
};

}  // namespace glovebox::gateway

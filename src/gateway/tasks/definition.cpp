#include "glovebox/gateway/tasks/definition.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/regions.hpp"
#include "glovebox/gateway/requests/requests.hpp"
#include "glovebox/gateway/tasks/template.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kMostRetries = 10;
constexpr int kMostRowsPerSession = 1000;
constexpr std::size_t kMaxTaskBytes = std::size_t{128} * 1024;
constexpr std::size_t kMaxApprovalBytes = 2000;

bool lacks_value(const Json& secret) {
  return secret.is_object() && !secret.contains("value") && !secret.contains("totp");
}

std::vector<std::string> names_in(const Json& object) {
  std::vector<std::string> names;
  for (auto at = object.begin(); object.is_object() && at != object.end(); ++at) names.push_back(at.key());
  return names;
}

// For checking the form of secrets whose values have been left out.
Json with_stand_in_values(Json secrets) {
  for (Json& secret : secrets) {
    if (lacks_value(secret)) secret["value"] = new_webhook_secret();
  }
  return secrets;
}

// A step's fields with these values, and its intent still without them.
Json filled_fields(const Step& step, const ValueOf& value_of) {
  Json fields = step.turn;
  if (member(fields, "url").is_string()) fields["url"] = fill_url(string_member(fields, "url"), value_of);
  if (member(fields, "context").is_string())
    fields["context"] = fill_text(string_member(fields, "context"), value_of);
  return fields;
}

Json stand_in_value(const std::string& /*reference*/) {
  return "1";
}

void blame_step(const Step& step, const std::function<void()>& work) {
  try {
    work();
  } catch (const Error& problem) {
    throw Error(problem.code(), fmt::format("Step {}: {}", step.name, problem.what()));
  }
}

}  // namespace

Json TaskDefinition::stored_form(Json body, const Json& earlier) {
  if (!body.is_object())
    throw invalid_request(R"(The body must be a JSON object, like {"steps": [{"intent": "…"}]}.)");
  for (const char* name :
       {"name", "version", "subject", "created_at", "updated_at", "next_run_at", "missing_secrets"})
    body.erase(name);
  if (member(body, "secrets").is_object()) {
    // Only for the same sites, or whoever may edit a task could send its secrets anywhere.
    for (const auto& secret : body["secrets"].items()) {
      const Json& kept = member(member(earlier, "secrets"), secret.key());
      if (lacks_value(secret.value()) && kept.is_object() &&
          member(kept, "domains") == member(secret.value(), "domains"))
        secret.value() = kept;
    }
    // A value that was also written out must not be shown or exported.
    const SecretMask mask = PageSecrets::parse(with_stand_in_values(body["secrets"])).mask();
    for (const char* name : {"instructions", "description"}) {
      if (body.contains(name)) body[name] = mask.in_json(body[name]);
    }
    for (std::size_t at = 0; member(body, "steps").is_array() && at < body["steps"].size(); ++at) {
      for (const char* name : {"intent", "context", "approval"}) {
        if (Json& step = body["steps"][at]; step.contains(name)) step[name] = mask.in_json(step[name]);
      }
    }
  }
  if (member(body, "webhook").is_object() && member(body["webhook"], "secret").is_null()) {
    const std::string kept = string_member(member(earlier, "webhook"), "secret");
    body["webhook"]["secret"] = kept.empty() ? new_webhook_secret() : kept;
  }
  return body;
}

Json TaskDefinition::shown_form(Json stored) {
  if (member(stored, "webhook").is_object()) stored["webhook"].erase("secret");
  if (!member(stored, "secrets").is_object()) return stored;
  Json missing = Json::array();
  for (const auto& secret : stored["secrets"].items()) {
    if (lacks_value(secret.value())) missing.push_back(secret.key());
    secret.value() = {{"domains", member(secret.value(), "domains")}};
  }
  if (!missing.empty()) stored["missing_secrets"] = std::move(missing);
  return stored;
}

TaskDefinition::TaskDefinition(Json body)
    : body_(std::move(body)), parameters_(member(body_, "parameters"), names_in(member(body_, "secrets"))) {
  if (to_text(body_).size() > kMaxTaskBytes)
    throw Error(ErrorCode::kTooLarge, "A task may have 128 KiB at most. Shorten it.");
  std::vector<std::string_view> known = {"steps",    "parameters", "description",
                                         "schedule", "webhook",    "rows_per_session"};
  std::ranges::copy(session_fields(), std::back_inserter(known));
  const Fields fields(body_, known);
  for (const std::string_view name : session_fields()) {
    if (const Json* value = fields.find(name)) session_fields_[name] = *value;
  }
  std::ignore = fields.string("description");
  rows_per_session_ = fields.integer("rows_per_session", 1, kMostRowsPerSession).value_or(1);
  const Json& steps = member(body_, "steps");
  if (!steps.is_array() || steps.empty() || steps.size() > kMaxSteps)
    throw fields.error("steps", R"(must be a list of 1 to 50, like [{"intent": "…", "url": "…"}].)");
  for (const Json& step : steps) add_step(step);
  if (const Json* field = fields.find("schedule")) read_schedule(*field);
  if (const Json* field = fields.find("webhook")) webhook_ = Webhook::parse(*field);
}

void TaskDefinition::add_step(const Json& field) {
  Step step{.name = std::to_string(steps_.size() + 1), .turn = field};
  blame_step(step, [&] {
    std::vector<std::string_view> known = turn_fields();
    known.insert(known.end(), {"name", "retries", "approval"});
    const Fields fields(field, known);
    step.name = fields.string("name").value_or(step.name);
    if (!is_plain_name(step.name) || std::ranges::count(steps_, step.name, &Step::name) > 0)
      throw fields.error("name", R"(must be 1 to 58 letters, digits, "_" and "-", and no other step's.)");
    step.retries = fields.integer("retries", 0, kMostRetries).value_or(0);
    if (member(field, "approval").is_string()) {
      step.approval = fields.string("approval");
    } else if (fields.boolean("approval").value_or(false)) {
      step.approval = "";
    }
    for (const char* name : {"name", "retries", "approval"}) step.turn.erase(name);
    std::ignore = fields.required_string("intent");
    const ValueOf check = [this](const std::string& reference) {
      check_reference(reference);
      return Json();
    };
    for (const char* name : {"intent", "url", "context", "approval"})
      fields.blame(name, [&] { fill_text(string_member(field, name), check); });
  });
  steps_.push_back(std::move(step));
}

void TaskDefinition::check_reference(const std::string& reference) const {
  if (std::ranges::count(parameters_.all(), reference, &Parameters::Parameter::name) > 0) return;
  const std::vector<std::string_view> path = split(reference, '.');
  const auto step = std::ranges::find(steps_, path.empty() ? "" : path.front(), &Step::name);
  if (step == steps_.end() || path.size() < 2) {
    throw invalid_request(
        fmt::format(R"({} is neither in "parameters", nor an earlier step's output like ${{STEP.field}}.)",
                    quote("${" + reference + "}")));
  }
  const Json& schema = member(step->turn, "output_schema");
  const Json& properties = member(schema, "properties");
  if (path[1] != "text" && (schema.is_null() || (properties.is_object() && !properties.contains(path[1])))) {
    throw invalid_request(fmt::format(
        R"(step {0} has no output {1}. Add it to that step's "output_schema", or use ${{{0}.text}}.)",
        step->name, quote(path[1])));
  }
}

void TaskDefinition::read_schedule(const Json& field) {
  const Fields fields(field, {"cron", "time_zone", "input", "missed", "overlap"}, "schedule");
  std::string zone = fields.string("time_zone").value_or("UTC");
  fields.blame("time_zone", [&zone] { zone = checked_time_zone(zone); });
  const std::string expression = fields.required_string("cron");
  fields.blame("cron", [&] {
    if (!schedule_.emplace(Schedule{Cron(expression, zone)}).cron.next_after(now_ms()))
      throw invalid_request("that day never comes.");
  });
  Schedule& schedule = schedule_.value();  // NOLINT(bugprone-unchecked-optional-access): it was just made
  schedule.skips_missed = fields.choice("missed", {"run", "skip"}) == "skip";
  schedule.skips_overlapping = fields.choice("overlap", {"skip", "run"}) != "run";
  try {
    schedule.input = checked_input(member(field, "input"));
  } catch (const BadValue& bad) {
    throw invalid_request(fmt::format("{}: {}", quote("schedule.input." + bad.name), bad.what()));
  }
}

void TaskDefinition::require_allowed(const Caller& caller, const Config& config) const {
  caller.require(Grant::kIntent);
  Json fields = session_fields_;
  if (fields.contains("secrets")) fields["secrets"] = with_stand_in_values(fields["secrets"]);
  const SessionSettings settings = parse_new_session(fields, caller, config);
  caller.require(settings.browser_grant());
  settings.refuse_in_tab(settings);
  for (const Step& step : steps_)
    blame_step(step, [&] { parse_intent(filled_fields(step, stand_in_value), caller, config); });
  if (webhook_) webhook_->require_allowed(caller, config);
}

void TaskDefinition::require_runnable(const Caller& caller, const Config& config) const {
  require_allowed(caller, config);
  for (const auto& secret : member(body_, "secrets").items()) {
    if (lacks_value(secret.value()))
      throw Error(ErrorCode::kConflict,
                  fmt::format(R"(The task's secret {} has no value. Put the task again, with its "value".)",
                              secret.key()));
  }
}

Json TaskDefinition::checked_input(Json input) const {
  input = parameters_.checked(std::move(input));
  for (const Step& step : steps_) {
    std::string last_used;
    const ValueOf known = [&](const std::string& reference) {
      if (reference.find('.') != std::string::npos) return stand_in_value(reference);
      last_used = reference;
      return member(input, reference);
    };
    const std::string url = fill_url(string_member(step.turn, "url"), known);
    try {
      if (!last_used.empty() && !trim(url).empty()) normalize_url(trim(url));
    } catch (const Error& problem) {
      throw BadValue(last_used, problem.message());
    }
  }
  return input;
}

SessionSettings TaskDefinition::session_settings(const Caller& caller, const Config& config) const {
  return parse_new_session(session_fields_, caller, config);
}

Json TaskDefinition::value_of(const std::string& reference, const RunState& run) const {
  const std::vector<std::string_view> path = split(reference, '.');
  if (path.size() == 1) return member(run.input, reference);
  const auto step = std::ranges::find(run.steps, path.front(), &StepResult::name);
  if (step == run.steps.end()) return {};
  Json value = step->output;
  for (std::size_t at = 1; at < path.size(); ++at) {
    const auto index = static_cast<std::size_t>(parse_count(path[at]).value_or(-1));
    value = Json(value.is_array() && index < value.size() ? value[index] : member(value, path[at]));
  }
  if (value.is_null() && path[1] == "text") value = step->text;
  if (value.is_null())
    throw Error(ErrorCode::kInvalidOutput,
                fmt::format(R"(Step {} gave no value for {}. Make it "required" in its output_schema.)",
                            step->name, quote(reference)));
  try {
    parameters_.refuse_secrets_in(reference, value_as_text(value));
  } catch (const BadValue& bad) {
    throw Error(ErrorCode::kInvalidOutput,
                fmt::format("The output {} cannot be passed on: {}", quote(reference), bad.what()));
  }
  return value;
}

TurnRequest TaskDefinition::next_turn(const RunState& run, bool is_row, const Caller& caller,
                                      const Config& config) const {
  const Step& step = steps_.at(run.steps.size());
  const ValueOf values = [&](const std::string& reference) { return value_of(reference, run); };
  Json fields = filled_fields(step, values);
  if (member(fields, "replay").is_null()) fields["replay"] = is_row;
  TurnRequest request = parse_intent(fields, caller, config).turn;
  TurnSpec& spec = request.spec;
  fill_intent(string_member(step.turn, "intent"), values, spec);
  // The page that the last try left is the best witness of what it did, so no other is opened.
  if (run.may_have_acted) {
    if (!spec.url.empty())
      spec.context +=
          fmt::format("{}The earlier try began at {}", spec.context.empty() ? "" : "\n", spec.url);
    spec.url.clear();
    spec.direct = spec.replay = false;
    spec.follows_failure = true;
  }
  return request;
}

std::string TaskDefinition::approval_summary(const RunState& run) const {
  const Step& step = steps_.at(run.steps.size());
  const std::string own = step.approval.value_or("");
  TurnSpec spec;
  fill_intent(
      own.empty() ? string_member(step.turn, "intent") : own,
      [&](const std::string& reference) { return value_of(reference, run); }, spec);
  const Json& secrets = member(body_, "secrets");
  return clip((secrets.is_null() ? SecretMask() : PageSecrets::parse(secrets).mask()).in_text(spec.intent),
              kMaxApprovalBytes);
}

bool TaskDefinition::rows_replay() const {
  return std::ranges::any_of(steps_, [](const Step& step) { return member(step.turn, "replay") != false; });
}

std::vector<std::string> TaskDefinition::output_names() const {
  return names_in(member(member(steps_.back().turn, "output_schema"), "properties"));
}

}  // namespace glovebox::gateway

#include "glovebox/agent/replay/recorder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/browser/refs.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr std::size_t kMaxStepsRecorded = 200;

// JSON pointers into the input. Keys with no target go to what has the focus, whose place is "".
std::vector<std::string> places_of_targets(const ReplayTraits& traits, const Json& input) {
  std::vector<std::string> places;
  for (const char* name : {"target", "from", "to"}) {
    if (member(input, name).is_string()) places.push_back(fmt::format("/{}", name));
  }
  const Json& fields = member(input, "fields");
  for (std::size_t index = 0; fields.is_array() && index < fields.size(); ++index)
    places.push_back(fmt::format("/fields/{}/target", index));
  if (places.empty() && traits.targets_focus) places.emplace_back();
  return places;
}

bool takes_choices(const std::string& role) {
  return role != "textbox" && role != "searchbox" && role != "spinbutton";
}

}  // namespace

Task<> Recorder::start() {
  parameters_ = IntentParameters(turn_.spec().pattern(), turn_.spec().context);
  has_earlier_turns_ = !turn_.history().messages().empty();
  turn_.set_watcher(this);
  try {
    const PageSummary page = co_await inspector_.summarize(turn_.stop());
    start_url_ = page.url;
  } catch (const Error&) {
    script_.why_partial = "The page could not be read.";
  }
}

Task<> Recorder::before_call(std::string name, Json input) {
  pending_.reset();
  if (!script_.why_partial.empty()) co_return;
  const Replay mode = replay_of(name, input);
  if (mode == Replay::kSkipped) {
    script_.ends_by_reading |= replay_traits(name).reads_answer;
    co_return;
  }
  Pending pending{.step = {.tool = name, .input = input}, .filled = filled_};
  if (mode == Replay::kNever || script_.steps.size() == kMaxStepsRecorded)
    pending.obstacle = fmt::format("The next step was a call to {} that cannot be recorded.", clip(name, 50));
  try {
    if (pending.obstacle.empty()) pending.page = co_await inspector_.summarize(turn_.stop());
    for (const PageLine& line : pending.page.lines) {
      for (std::string& word : words_of(line.text)) words_seen_.insert(std::move(word));
    }
    const std::vector<std::string> places = places_of_targets(replay_traits(name), input);
    for (const std::string& place : places) {
      if (pending.obstacle.empty()) co_await note_target(pending, place);
    }
    if (pending.obstacle.empty()) parameterize_input(pending);
  } catch (const std::exception&) {
    pending.obstacle = "The page or the next step could not be read.";
  }
  pending_ = std::move(pending);
}

Task<> Recorder::note_target(Pending& pending, std::string place) {
  ScriptStep& step = pending.step;
  const ReplayTraits& traits = replay_traits(step.tool);
  const std::string target = place.empty() ? "" : step.input.at(Json::json_pointer(place)).get<std::string>();
  Json& holder = step.input.at(Json::json_pointer(place).parent_pointer());
  const std::string within = string_member(holder, "within");
  const auto known = co_await inspector_.identify(target, within, traits.target_use, turn_.stop());
  if (!known) {
    pending.has_no_target = step.targets.empty() && !place.empty();
    pending.obstacle = "The next step's target has no role and name to know it by.";
    co_return;
  }
  const std::vector<Control> alike = co_await inspector_.find_alike(*known, turn_.stop());
  const auto control = std::ranges::find(alike, known->ref, &Control::ref);
  const bool has_terms =
      traits.commits == Commits::kAlways ||
      (traits.commits == Commits::kOnButtons && known->role != "link" && takes_choices(known->role));
  std::optional<TargetFingerprint> recorded;
  if (control != alike.end()) recorded = fingerprint_target(*control, alike, has_terms, filled_, parameters_);
  if (!recorded) {
    pending.obstacle = "The next step's target could not be told from others like it.";
    co_return;
  }
  recorded->place = place;
  if (!place.empty()) step.input[Json::json_pointer(place)] = recorded->name;
  // A ref means nothing at a replay. Words are checked again there, and may be parameters.
  holder.erase("within");
  if (!trim(within).empty() && !ref_number(within)) holder["within"] = parameters_.parameterize_shown(within);
  if (enters_text(step)) pending.filled.emplace(known->role, to_lower(known->name));
  step.targets.push_back(std::move(*recorded));
}

void Recorder::parameterize_input(Pending& pending) {
  const ReplayTraits& traits = replay_traits(pending.step.tool);
  Json& input = pending.step.input;
  const auto parameterize = [&](Json& value, bool is_choice) {
    if (value.is_number()) value = to_text(value);
    if (value.is_string()) value = parameterize_value(pending, value, is_choice);
    for (std::size_t at = 0; value.is_array() && at < value.size(); ++at)
      value[at] = parameterize_value(pending, value[at], is_choice);
  };
  for (std::size_t at = 0; traits.fills_fields && at < pending.step.targets.size(); ++at)
    parameterize(input["fields"][at]["value"], takes_choices(pending.step.targets[at].role));
  for (const char* name : {"text", "select", "gone", "path", "paths"}) {
    if (!input.contains(name)) continue;
    if (traits.only_waits) input[name] = parameters_.parameterize_shown(string_member(input, name));
    if (!traits.only_waits) parameterize(input[name], false);
  }
  if (input.contains("url")) input["url"] = parameterize_address(pending, string_member(input, "url"));
  if (!traits.is_program) return;
  pending.python = string_member(input, "script");
  input["script"] = parameters_.parameterize_python(pending.python);
}

void Recorder::script_acts(const std::string& name, const Json& input) {
  if (!pending_ || !pending_->obstacle.empty()) return;
  if (replay_of(name, input) == Replay::kNever)
    pending_->obstacle =
        fmt::format("The next step is a script with a call to {} that cannot be recorded.", name);
  check_written_out(*pending_, "", input);
}

// What a script works out from the page, it works out again at a replay. What the model wrote into it must
// pass as it would in a step of its own.
void Recorder::check_written_out(Pending& pending, const std::string& argument, const Json& value) {
  if (value.is_structured()) {
    for (const auto& inner : value.items())
      check_written_out(pending, value.is_object() ? inner.key() : argument, inner.value());
    return;
  }
  const std::string text = value.is_string() ? value.get<std::string>() : to_text(value);
  const auto is_quoted = [&](char mark) {
    return pending.python.find(mark + text + mark) != std::string::npos;
  };
  const bool is_number = parse_amount(text) && std::ranges::count(words_of(pending.python), text) > 0;
  if (!is_quoted('"') && !is_quoted('\'') && !is_number) return;
  if (argument == "value" || argument == "text" || argument == "paths") {
    parameterize_value(pending, text, false);
  } else if (argument == "url") {
    parameterize_address(pending, text);
  } else if (argument == "target" || argument == "within" || argument == "name" || argument == "from" ||
             argument == "to") {
    const std::vector<std::string> foreign = parameters_.foreign_words(parameters_.parameterize_shown(text));
    if (ref_number(text) || std::ranges::any_of(foreign, has_digit) ||
        (argument == "within" && !foreign.empty()))
      pending.obstacle =
          "The next step is a script that names a ref or a row which the request does not give.";
  }
}

// A value that is not in the request was read from the page, worked out, or made up by the model. Only a
// made-up one may be replayed. It may depend on any parameter, so it pins them all.
std::string Recorder::parameterize_value(Pending& pending, const std::string& value, bool is_choice) {
  std::string templated = parameters_.parameterize_typed(value);
  const std::vector<std::string> foreign = parameters_.foreign_words(templated);
  if (foreign.empty()) return templated;
  const auto was_seen = [this](const std::string& word) { return words_seen_.contains(word); };
  if (has_earlier_turns_ || std::ranges::any_of(foreign, has_digit) ||
      (!is_choice && std::ranges::all_of(foreign, was_seen))) {
    pending.obstacle = "The next step enters a value that the request does not give.";
  } else {
    pins_all_ = true;
  }
  return templated;
}

std::string Recorder::parameterize_address(Pending& pending, const std::string& url) {
  std::string templated = parameters_.parameterize_url(url);
  const std::string site = site_of_url(url);
  const std::vector<std::string> foreign =
      parameters_.foreign_words(templated.starts_with(site) ? templated.substr(site.size()) : templated);
  if (foreign.empty()) return templated;
  if (std::ranges::any_of(foreign, has_digit))
    pending.obstacle = "The next step opens an address that the request does not give.";
  script_.start_url = fingerprint_of(start_url_);
  return templated;
}

void Recorder::after_call(const mcp::ToolResult& result) {
  std::optional<Pending> pending = std::exchange(pending_, std::nullopt);
  if (!pending ||
      (result.is_error && (pending->has_no_target || replay_traits(pending->step.tool).only_waits)))
    return;
  if (member(result.structured, "has_other_inputs") == true)
    pending->obstacle = "The next step is a script that reads more than the page.";
  if (result.is_error) pending->obstacle = "The next step failed when it was recorded.";
  script_.why_partial = pending->obstacle;
  if (!script_.why_partial.empty()) return;
  pending->step.page =
      fingerprint_page(last_page_ ? &*last_page_ : nullptr, pending->page, false, parameters_);
  script_.steps.push_back(std::move(pending->step));
  script_.ends_by_reading = false;
  last_page_ = std::move(pending->page);
  filled_ = std::move(pending->filled);
}

// A parameter may change at a replay only if the steps use it, and in a way that cannot be a coincidence.
std::vector<std::size_t> Recorder::pinned() const {
  std::set<std::size_t> typed;
  std::set<std::size_t> in_field_names;
  std::set<std::size_t> used;
  std::set<std::size_t> written_out;
  std::map<std::size_t, std::set<std::string>> names;
  for (const ScriptStep& step : script_.steps) {
    Json input = step.input;
    written_out.merge(parameters_.left_in_python(string_member(input, "script")));
    for (const TargetFingerprint& target : step.targets) {
      if (!target.place.empty()) input[Json::json_pointer(target.place)] = "";
      used.merge(parameters_.placeholders_in(target.name + to_text(target.row_keys)));
      for (const std::size_t index : parameters_.placeholders_in(target.name)) {
        names[index].insert(target.role + target.name);
        if (replay_traits(step.tool).fills_fields) in_field_names.insert(index);
      }
    }
    if (!replay_traits(step.tool).only_waits) typed.merge(parameters_.placeholders_in(to_text(input)));
  }
  const std::vector<std::string>& values = parameters_.values();
  std::vector<std::size_t> pinned;
  for (std::size_t index = 0; index < values.size(); ++index) {
    const auto is_twin = [&](const std::string& value) { return equals_ignoring_case(value, values[index]); };
    const bool is_unclear = names[index].size() > 1 ||
                            (typed.contains(index) && in_field_names.contains(index)) ||
                            std::ranges::count_if(values, is_twin) > 1;
    const bool is_unexplained = !used.contains(index) && !typed.contains(index);
    if (pins_all_ || is_unclear || is_unexplained || written_out.contains(index)) pinned.push_back(index);
  }
  return pinned;
}

Task<Json> Recorder::finish() {
  if (script_.steps.empty()) co_return Json();
  try {
    if (script_.why_partial.empty()) {
      const PageSummary page = co_await inspector_.summarize(turn_.stop());
      script_.end = fingerprint_page(last_page_ ? &*last_page_ : nullptr, page, true, parameters_);
    }
  } catch (const Error&) {
    script_.why_partial = "The last page could not be read.";
  }
  for (const std::string& value : parameters_.values()) script_.values.push_back(fingerprint_of(value));
  script_.pinned = pinned();
  co_return write_script(script_);
}

}  // namespace glovebox::agent

#include "glovebox/agent/replay/offers.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

// The model must see all that it would run.
constexpr std::size_t kMaxOfferBytes = 4000;
constexpr std::size_t kChangesTold = 3000;

// Makes a parameter of a value that was typed as the intent had it, with no quotes.
void make_parameter(std::string& value, std::string& pattern, Script& script) {
  const std::size_t index = script.values.size();
  const IntentParameters alone({.values = {value}}, "");
  const std::vector<std::string> placeholder = {placeholder_for(index)};
  const auto replace = [&](std::string& text) {
    text = fill_placeholders(alone.parameterize_typed(text), placeholder);
  };
  if (escape_placeholders(value) != value) return;
  const std::string before = pattern;
  replace(pattern);
  if (pattern == before) return;
  script.values.push_back(fingerprint_of(value));
  value = placeholder.front();
  const auto replace_on = [&](PageFingerprint& page) {
    replace(page.dialog);
    std::ranges::for_each(page.shows, replace);
    std::ranges::for_each(page.alerts, replace);
  };
  for (ScriptStep& step : script.steps) replace_on(step.page);
  replace_on(script.end);
}

void make_parameters_of_typed_words(std::string& pattern, Script& script) {
  std::vector<std::string*> typed;
  for (ScriptStep& step : script.steps) {
    if (!replay_traits(step.tool).fills_fields) continue;
    for (Json& field : step.input["fields"]) {
      if (member(field, "value").is_string()) typed.push_back(field["value"].get_ptr<std::string*>());
    }
  }
  for (std::string* value : typed) {
    const std::string literal = *value;
    make_parameter(*value, pattern, script);
    for (std::string* twin : typed) {
      if (*twin == literal) *twin = *value;
    }
  }
}

std::string describe_steps(const Script& script) {
  std::string text;
  for (const ScriptStep& step : script.steps) {
    text += fmt::format("  {} {}", step.tool, to_text(step.input));
    for (const TargetFingerprint& target : step.targets) {
      if (!target.row.empty()) text += " in the row " + to_text(target.row);
    }
    text += "\n";
  }
  if (!script.why_partial.empty()) text += "  (These were only the first steps.)\n";
  return text;
}

Task<std::optional<mcp::ToolResult>> take_offered_step(TurnContext& turn, CallWatcher& watcher,
                                                       std::string& failure, std::string tool, Json input) {
  const std::stop_token person_came = turn.person().arrival();
  if (person_came.stop_requested() || turn.person().has_news()) co_return std::nullopt;
  co_await watcher.before_call(tool, input);
  auto result = co_await turn.act_for_script(tool, std::move(input), person_came);
  watcher.after_call(result.value_or(mcp::ToolResult::failure("")));
  if (result && result->is_error) failure = " " + result->text();
  co_return result;
}

}  // namespace

Offers::Offers(const Json& near) {
  for (const Json& stored : near) {
    std::optional<Script> script = read_script(member(stored, "script"));
    const auto is_in_browser = [](const ScriptStep& step) {
      return tool_has(step.tool, &ToolSpec::runs_in_browser);
    };
    if (!script || !std::ranges::all_of(script->steps, is_in_browser)) continue;
    Offer offer{string_member(stored, "recording_id"), string_member(stored, "pattern"), std::move(*script)};
    make_parameters_of_typed_words(offer.pattern, offer.script);
    if (offer.pattern.size() + describe_steps(offer.script).size() <= kMaxOfferBytes)
      offers_.push_back(std::move(offer));
  }
}

std::string Offers::describe() const {
  std::string text;
  for (std::size_t at = 0; at < offers_.size(); ++at) {
    text += fmt::format("Recording {}, for run_recording, did another request on this site: {}\n{}", at + 1,
                        to_text(offers_[at].pattern), describe_steps(offers_[at].script));
  }
  return text;
}

Task<mcp::ToolResult> Offers::run(Json arguments, TurnContext& turn, Browser& browser,
                                  CallWatcher& watcher) const {
  if (offers_.empty()) throw invalid_request("No recording came with this request. Use the other tools.");
  const Fields fields(arguments, {"recording", "values"});
  const auto number = fields.integer("recording", 1, static_cast<int>(offers_.size()));
  if (!number) throw fields.error("recording", "is required.");
  const Offer& offer = offers_.at(*number - 1);
  const IntentPattern pattern{offer.pattern, fields.strings("values").value_or(std::vector<std::string>())};
  if (pattern.values.size() != offer.script.values.size())
    throw fields.error("values", fmt::format("must have {}, one for each ⟦N⟧.", offer.script.values.size()));

  std::string failure;
  const StepRunner run_step = [&](std::string tool, Json input) {
    return take_offered_step(turn, watcher, failure, std::move(tool), std::move(input));
  };
  const IntentParameters parameters(pattern, "");
  browser.begin_script();
  const Playback played = co_await play(offer.script, parameters, run_step, turn, browser.inspector());
  const std::string changes = browser.end_script(kChangesTold);
  event::Replay report{.recording_id = offer.recording_id, .steps = played.steps};
  if (!played.difference.empty()) report.difference.emplace(played.difference);
  turn.send_event(std::move(report));
  co_await turn.person().wait_until_away(turn.stop());
  mcp::ToolResult result = mcp::ToolResult::success(std::string(
      trim(fmt::format("{} of its {} steps ran. {} {}{}\n{}", played.steps, offer.script.steps.size(),
                       played.summary, played.difference, failure, changes))));
  result.is_error = !played.difference.empty();
  co_return result;
}

}  // namespace glovebox::agent

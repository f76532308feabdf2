#include "turn_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/agent/engine/engine.hpp"
#include "glovebox/agent/replay/player.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

Task<Outcome> TurnRunner::run() {
  begin();
  try {
    if (turn_.spec().tool.empty()) co_return co_await run_intent();
    co_return co_await run_tool();
  } catch (const Error& problem) {
    const Error shown(problem.code(), means_.guard.mask().in_text(problem.message()));
    co_return problem.code() == ErrorCode::kContextFull ? Outcome::limit(shown) : Outcome::failed(shown);
  } catch (const std::exception& surprise) {
    co_return Outcome::failed(
        Error(ErrorCode::kInternal, fmt::format("The agent failed: {}", surprise.what())));
  }
}

void TurnRunner::begin() {
  if (turn_.spec().direct) direct_steps_ = parse_direct_intent(turn_.spec().intent);
  if (!turn_.resumes()) return turn_.record(journal::intent(masked(turn_.spec(), means_.guard.mask())));

  const TurnTrail& trail = turn_.history().trail();
  std::optional<std::size_t> kept;
  if (direct_steps_ && !trail.has_asked_model) {
    kept = steps_that_hold(*direct_steps_, trail.steps, means_.browser.keeps_pages());
    steps_are_lost_ = !kept;
  }
  if (!kept) direct_steps_.reset();
  turn_.record(journal::resume(kept.value_or(trail.steps.size())));
}

Task<Outcome> TurnRunner::run_tool() {
  const std::string& name = turn_.spec().tool;
  if (!tool_has(name, &ToolSpec::is_callable)) {
    std::vector<std::string> names;
    for (const ToolSpec& tool : tool_specs()) {
      if (tool.is_callable()) names.push_back(tool.name);
    }
    throw Error(ErrorCode::kNotFound,
                fmt::format("There is no tool {}. The tools are: {}.", quote(name), fmt::join(names, ", ")));
  }
  const std::vector<DoneStep>& done = turn_.history().trail().steps;
  if (done.empty()) co_await turn_.act(new_id("call"), name, turn_.spec().arguments);
  if (done.empty()) throw Error(ErrorCode::kStepFailed, "The call was not allowed to run.");
  if (done.front().failed) throw Error(ErrorCode::kStepFailed, done.front().text);
  co_return Outcome::completed(done.front().text);
}

Task<Outcome> TurnRunner::run_intent() {
  const TurnSpec& spec = turn_.spec();
  const bool is_at_start = !turn_.history().trail().has_started_work;
  if (is_at_start && !spec.url.empty()) co_await open_url();

  co_await turn_.person().wait_until_away(turn_.stop());
  means_.restart_note += turn_.person().take_news();

  Recorder recorder(turn_, means_.browser.inspector());
  DirectRun run;
  if (direct_steps_) run = co_await run_direct(turn_, means_.browser, *direct_steps_);
  const bool replays = spec.replay && is_at_start && !run.outcome && turn_.history().trail().steps.empty();
  if (replays) {
    DirectRun replayed = co_await replay(recorder);
    if (replayed.outcome) co_return std::move(*replayed.outcome);
    run.why_model += replayed.why_model;
  }
  // Only a model can give an output.
  if (run.outcome && (run.outcome->error || spec.output_schema.is_null())) co_return std::move(*run.outcome);

  Outcome outcome = co_await ask_model(run.why_model);
  if (!replays || outcome.status != TurnStatus::kCompleted) co_return outcome;
  const Json script = co_await recorder.finish();
  if (!script.is_null() && to_text(script).size() <= door::kMaxRecordingBytes)
    means_.gateway.send(
        {{"type", door::from_agent::kRecording}, {"site", recorder.start_url()}, {"script", script}});
  co_return outcome;
}

Task<> TurnRunner::open_url() {
  means_.guard.set_exempt(true);
  const OnExit guarded_again([this] { means_.guard.set_exempt(false); });
  Json arguments = {{"url", turn_.spec().url}};
  const mcp::ToolResult opened = co_await turn_.prepare("browser_navigate", std::move(arguments));
  if (opened.is_error) throw Error(ErrorCode::kNavigationFailed, opened.text());
  co_await means_.gateway.save_state();
}

Task<DirectRun> TurnRunner::replay(Recorder& recorder) {
  co_await recorder.start();
  const std::string path =
      std::string(door::kRecordingsPath) + percent_encode(site_of_url(recorder.start_url()));
  const Json stored = co_await means_.door.ask("GET", path, "");
  DirectRun run;
  const std::optional<Script> script = read_script(stored);
  if (!script) co_return run;

  const Playback played = co_await play(*script, turn_, means_.browser.inspector());
  turn_.send_event("replay", {{"recording_id", member(stored, "recording_id")},
                              {"steps", played.steps},
                              {"difference", played.difference}});
  if (!played.difference.empty()) {
    replay_note_ = fmt::format("Recorded steps were followed as far as they fitted. {}\n", played.difference);
    run.why_model = "The recording does not fit. " + played.difference;
  } else if (!script->ends_by_reading && turn_.spec().output_schema.is_null() &&
             !asks_for_answer(turn_.spec().intent)) {
    run.outcome = Outcome::completed(played.summary);
    turn_.write(played.summary);
    turn_.end_text();
  }
  co_return run;
}

Task<Outcome> TurnRunner::ask_model(std::string why) {
  if (const std::string missing = string_member(model_, "missing_key"); !missing.empty()) {
    if (!steps_are_lost_) throw Error(ErrorCode::kNoModelKey, std::string(trim(why + " " + missing)));
    throw Error(ErrorCode::kSandboxLost,
                "The sandbox was replaced during the steps, at a point from which only a model could go on "
                "safely, and the gateway has no key for one. Check the turn's events, and send the rest.");
  }
  Briefing briefing{
      .max_retries = static_cast<int>(integer_member(model_, "max_retries")),
      .tools = Json::array(),
      .instructions = means_.instructions,
      .standing_note = means_.guard.describe_secrets(),
      .turn_note = means_.guard.mask().in_text(std::exchange(means_.restart_note, {}) + replay_note_)};
  const auto uses_shell = [this](const ToolSpec& tool) {
    return tool.runs_in_shell && !turn_.withholds(tool.name);
  };
  if (turn_.resumes() && std::ranges::any_of(tool_specs(), uses_shell))
    briefing.turn_note += "\nThe shell was restarted too: /workspace is kept, and its processes are gone.";
  for (const Json& choice : member(model_, "choices")) {
    briefing.models.push_back({string_member(choice, "name"), integer_member(choice, "max_tokens"),
                               integer_member(choice, "context_tokens")});
  }
  std::copy_if(means_.tool_list.begin(), means_.tool_list.end(), std::back_inserter(briefing.tools),
               [this](const Json& tool) { return !turn_.withholds(string_member(tool, "name")); });
  Conversation conversation(turn_, means_.model, std::move(briefing));
  const std::string engine = string_member(model_, "engine");
  co_await run_engine(engine, conversation);
  co_return conversation.outcome().value_or(Outcome::cancelled("The turn was stopped."));
}

}  // namespace glovebox::agent

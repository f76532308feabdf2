#include "agent/session/turn_runner.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/session/workspace_tools.hpp"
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
  Outcome outcome = co_await work();
  tell_losses(outcome);
  co_return outcome;
}

// A model that completes a turn has read its briefing. No other outcome has passed on what a restart lost.
void TurnRunner::tell_losses(Outcome& outcome) {
  const bool is_models_answer = turn_.history().progress().has_asked_model && !outcome.error;
  if (!turn_.spec().tool.empty() || is_models_answer || turn_.stopped()) return;
  const std::string losses = shared_.guard.mask().in_text(shared_.notices.take_untold());
  if (losses.empty()) return;
  if (outcome.error && outcome.error->message().find(losses) != std::string::npos) return;
  // As an event, it is committed before the state that has it as told.
  turn_.send_event(event::Text{"\n" + losses});
  if (outcome.error) {
    outcome.error = Error(outcome.error->code(), outcome.error->message() + "\n" + losses);
  } else {
    outcome.text += "\n" + losses;
  }
}

Task<Outcome> TurnRunner::work() {
  try {
    if (turn_.spec().tool.empty()) co_return co_await run_intent();
    co_return co_await run_tool();
  } catch (const Error& problem) {
    const Error shown(problem.code(), shared_.guard.mask().in_text(problem.message()));
    co_return problem.code() == ErrorCode::kContextFull ? Outcome::limit(shown) : Outcome::failed(shown);
  } catch (const std::exception& surprise) {
    co_return Outcome::failed(
        Error(ErrorCode::kInternal, fmt::format("The agent failed: {}", surprise.what())));
  }
}

void TurnRunner::begin() {
  if (turn_.spec().direct) direct_steps_ = direct_steps_of(turn_.spec());
  if (!turn_.resumes())
    return turn_.record(journal::Intent{turn_.spec().intent, shared_.guard.mask().in_text(turn_.spec().url)});

  const TurnProgress& progress = turn_.history().progress();
  std::optional<std::size_t> kept;
  if (direct_steps_ && !progress.has_asked_model) {
    kept = steps_that_hold(*direct_steps_, progress.steps, shared_.browser.keeps_pages());
    steps_are_lost_ = !kept;
  }
  if (!kept) direct_steps_.reset();
  turn_.record(journal::Resume{kept.value_or(progress.steps.size())});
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
  const std::vector<DoneStep>& done = turn_.history().progress().steps;
  if (done.empty()) co_await turn_.act(new_id("call"), name, turn_.spec().arguments);
  if (done.empty()) throw Error(ErrorCode::kStepFailed, "The call was not allowed to run.");
  if (done.front().failed) throw Error(ErrorCode::kStepFailed, done.front().text);
  co_return Outcome::completed(done.front().text);
}

Task<Outcome> TurnRunner::run_intent() {
  const TurnSpec& spec = turn_.spec();
  const bool is_at_start = !turn_.history().progress().has_started_work;
  if (is_at_start && !spec.url.empty()) co_await open_url();

  co_await turn_.person().wait_until_away(turn_.stop());
  shared_.restart_note += turn_.person().take_news();

  Recorder recorder(turn_, shared_.browser.inspector());
  turn_.run_recording = [this, &recorder](Json arguments) {
    return offers_.run(std::move(arguments), turn_, shared_.browser, recorder);
  };
  DirectRun run;
  if (direct_steps_) run = co_await run_direct(turn_, shared_.browser, *direct_steps_);
  const bool replays = spec.replay && is_at_start && !run.outcome && turn_.history().progress().steps.empty();
  if (replays) {
    DirectRun replayed = co_await replay(recorder);
    if (replayed.outcome) co_return std::move(*replayed.outcome);
    run.why_model += replayed.why_model;
  }
  // Only a model can give an output.
  if (run.outcome && (run.outcome->error || spec.output_schema.is_null())) co_return std::move(*run.outcome);

  Outcome outcome = co_await ask_model(run.why_model);
  if (!replays || outcome.status != TurnStatus::kCompleted || outcome.question) co_return outcome;
  Json script = co_await recorder.finish();
  if (!script.is_null() && to_text(script).size() <= door::kMaxRecordingBytes)
    shared_.gateway.send(door::from_agent::Recording{recorder.start_url(), std::move(script)});
  co_return outcome;
}

Task<> TurnRunner::open_url() {
  shared_.guard.set_exempt(true);
  const OnExit guarded_again([this] { shared_.guard.set_exempt(false); });
  Json arguments = {{"url", turn_.spec().url}};
  const mcp::ToolResult opened = co_await turn_.prepare("browser_navigate", std::move(arguments));
  if (opened.is_error) throw Error(ErrorCode::kNavigationFailed, opened.text());
  co_await shared_.gateway.save_state();
}

Task<DirectRun> TurnRunner::replay(Recorder& recorder) {
  co_await recorder.start();
  const std::string site = percent_encode(site_of_url(recorder.start_url()));
  const Json stored = co_await shared_.door.ask("GET", std::string(door::kRecordingsPath) + site, "");
  DirectRun run;
  const std::optional<Script> script = read_script(stored);
  if (!script) {
    if (model_.missing_key) co_return run;
    const Json near = co_await shared_.door.ask("GET", std::string(door::kNearRecordingsPath) + site, "");
    offers_ = Offers(near);
    replay_note_ = offers_.describe();
    co_return run;
  }
  const IntentParameters parameters(turn_.spec().pattern(), turn_.spec().context);
  const StepRunner run_step = [this](std::string tool, Json input) {
    return turn_.act(new_id("call"), std::move(tool), std::move(input));
  };
  const Playback played = co_await play(*script, parameters, run_step, turn_, shared_.browser.inspector());
  event::Replay report{.recording_id = string_member(stored, "recording_id"), .steps = played.steps};
  if (!played.difference.empty()) report.difference.emplace(played.difference);
  turn_.send_event(std::move(report));
  if (!played.difference.empty()) {
    replay_note_ = fmt::format("Recorded steps were followed as far as they fitted. {}\n", played.difference);
    run.why_model = "The recording does not fit. " + played.difference;
  } else if (!script->ends_by_reading && turn_.spec().output_schema.is_null() &&
             !asks_for_answer(turn_.spec().pattern())) {
    run.outcome = Outcome::completed(played.summary);
    turn_.write(played.summary);
    turn_.end_text();
  }
  co_return run;
}

Task<std::string> TurnRunner::list_files() {
  try {
    const std::string files = co_await list_workspace(shared_.door);
    co_return shared_.guard.mask().in_text(files);
  } catch (const Error& problem) {
    co_return "They could not be listed. " + problem.message();
  }
}

Task<Outcome> TurnRunner::ask_model(std::string why) {
  if (const std::string missing = model_.missing_key.value_or(""); !missing.empty()) {
    const std::string hint =
        R"( A direct intent needs no model, as in: fill Name with "Ada" and click Submit)";
    if (!steps_are_lost_)
      throw Error(ErrorCode::kNoModelKey, why.empty() ? missing + hint : why + " " + missing);
    throw Error(ErrorCode::kSandboxLost,
                "The sandbox was replaced during the steps, at a point from which only a model could go on "
                "safely, and the gateway has no key for one. Check the turn's events, and send the rest.");
  }
  Briefing briefing{.models = model_.choices,
                    .max_retries = model_.max_retries,
                    .tools = Json::array(),
                    .instructions = shared_.instructions,
                    .session_note = shared_.guard.describe_secrets(),
                    .turn_note = shared_.guard.mask().in_text(std::exchange(shared_.restart_note, {}) +
                                                              shared_.notices.take_briefing() + replay_note_),
                    .today = today_,
                    .list_files = [this] { return list_files(); }};
  const auto uses_shell = [this](const ToolSpec& tool) {
    return tool.is_command() && !turn_.withholds(tool.name);
  };
  if (turn_.resumes() && std::ranges::any_of(tool_specs(), uses_shell))
    briefing.turn_note += "\nThe shell was restarted too: /workspace is kept, and its processes are gone.";
  std::copy_if(shared_.tool_list.begin(), shared_.tool_list.end(), std::back_inserter(briefing.tools),
               [this](const Json& tool) {
                 const std::string name = string_member(tool, "name");
                 return !turn_.withholds(name) && !tool_has(name, &ToolSpec::only_for_scripts);
               });
  Conversation conversation(turn_, shared_.model, std::move(briefing));
  co_await run_engine(model_.engine, conversation);
  co_return conversation.outcome().value_or(Outcome::cancelled("The turn was stopped."));
}

}  // namespace glovebox::agent

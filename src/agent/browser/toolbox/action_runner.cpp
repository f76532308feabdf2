#include "agent/browser/toolbox/action_runner.hpp"

#include <fmt/format.h>

namespace glovebox::agent {
namespace {

constexpr auto kChooserLimit = std::chrono::seconds(2);

}  // namespace

void ActionRunner::account_for(const Error& problem, ActionOutcome& outcome) {
  const bool page_moved_on =
      problem.code() == ErrorCode::kDialogOpen || problem.code() == ErrorCode::kPageChanged;
  if (problem.code() == ErrorCode::kRefused) {
    outcome.text = problem.message();
    outcome.failed = true;
  } else if (!page_moved_on) {
    throw Error(problem.code(),
                problem.message() + (outcome.gave_input
                                         ? " Input may have reached the page, so the outcome is unknown."
                                         : " Nothing was done."));
  } else {
    outcome.cut_short = true;
    outcome.failed = !outcome.gave_input || outcome.text.empty();
    if (!outcome.failed) return;
    outcome.text = fmt::format(
        "{} before {}.", problem.code() == ErrorCode::kDialogOpen ? "A dialog opened" : "The page changed",
        outcome.gave_input ? "the action could be completed and checked" : "anything was done");
  }
}

Task<ActionOutcome> ActionRunner::perform(Json action, std::stop_token stop) {
  ActionOutcome outcome;
  try {
    FrameId frame = action.value("frame", script_.main_frame());
    if (action.contains("target")) frame = co_await script_.frame_of(action, stop);
    co_await follow_steps(std::move(frame), std::move(action), outcome, stop);
  } catch (const Error& problem) {
    account_for(problem, outcome);
  }
  co_return outcome;
}

Json ActionRunner::rules() const {
  if (guard_.confirm() == Confirm::kNone) return {{"confirm", "none"}};
  return {{"confirm", to_string(guard_.confirm())}, {"riskyNames", guard_.risky_names()}};
}

Task<Json> ActionRunner::next_step(FrameId frame, std::string function, Json argument, ActionOutcome& outcome,
                                   std::stop_token stop) {
  const OnExit count_input([&] {
    if (auto meaning = page_.take_given_input()) {
      outcome.gave_input = true;
      outcome.text = std::move(*meaning);
    }
  });
  co_return co_await script_.call(std::move(frame), std::move(function), std::move(argument), stop);
}

Task<> ActionRunner::follow_steps(FrameId frame, Json action, ActionOutcome& outcome, std::stop_token stop) {
  action["rules"] = rules();
  Json step = co_await next_step(frame, "begin", action, outcome, stop);
  while (!step.contains("done")) {
    // The focus or the point may turn out to lie in a frame.
    if (step.contains("inFrame")) {
      frame = string_member(step, "inFrame");
      action.update(step.at("action"));
      step = co_await next_step(frame, "begin", action, outcome, stop);
      continue;
    }
    // This is the result if the input makes the page navigate, as nothing can be read back then.
    outcome.text = string_member(step, "meaning");
    Json answer = Json::object();
    if (step.contains("ask")) {
      co_await guard_.require_approval(string_member(step, "ask"));
    } else if (step.contains("fillIn")) {
      const std::string text =
          co_await guard_.fill_in(string_member(step, "fillIn"), string_member(step, "origin"));
      answer["text"] = text;
    } else {
      co_await give_input(frame, std::move(step["input"]), outcome, stop);
    }
    if (stop.stop_requested()) throw stopped_error();
    step = co_await next_step(frame, "resume", std::move(answer), outcome, stop);
  }
  outcome.text = string_member(step, "done");
  if (frame == script_.main_frame()) outcome.lines = std::move(step["listing"]);
}

Task<> ActionRunner::give_input(FrameId frame, Json input, ActionOutcome& outcome, std::stop_token stop) {
  if (input.contains("awaitChooser")) {
    const Deadline deadline = after(kChooserLimit);
    for (bool in_time = true; in_time && !page_.activity().file_chooser;) {
      in_time = co_await page_.wait_for_event(deadline, stop);
    }
    co_return;
  }
  Json events = std::move(input["events"]);
  if (input.contains("x")) {
    const Point inner{input["x"], input["y"]};
    const Point at = co_await script_.to_viewport(frame, inner, stop);
    for (Json& event : events) {
      if (!event.contains("x")) continue;
      event["x"] = at.x + (event["x"].get<double>() - inner.x);
      event["y"] = at.y + (event["y"].get<double>() - inner.y);
    }
  }
  if (stop.stop_requested()) throw stopped_error();
  if (page_.activity().dialog) throw Error(ErrorCode::kDialogOpen, "A dialog is open.");
  outcome.gave_input = true;
  if (input.contains("files")) {
    const std::vector<std::string> names = input["files"];
    std::vector<std::filesystem::path> files(names.begin(), names.end());
    co_await page_.set_files(frame, std::move(files), stop);
    co_return;
  }
  try {
    co_await page_.send_input(std::move(events), stop);
  } catch (const Error& problem) {
    // Input that was only partly sent must not be reported as done, unless the mouse press itself led to
    // another page.
    const bool left_on_press = input.contains("x") && problem.code() == ErrorCode::kPageChanged;
    if (page_.activity().input_left && !left_on_press) outcome.text.clear();
    throw;
  }
}

}  // namespace glovebox::agent

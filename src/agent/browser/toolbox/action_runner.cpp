#include "agent/browser/toolbox/action_runner.hpp"

#include <fmt/format.h>

#include <cmath>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kChooserLimit = std::chrono::seconds(2);
constexpr int kDragMoves = 4;

Json mouse_event(std::string_view type, Point at, std::string_view button = "left") {
  return {{"type", type},
          {"x", at.x},
          {"y", at.y},
          {"button", button},
          {"clickCount", type == "mouseMoved" ? 0 : 1}};
}

// "120,340"
std::optional<Point> typed_point(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, ',');
  if (parts.size() != 2) return std::nullopt;
  const auto x = parse_count(trim(parts[0]));
  const auto y = parse_count(trim(parts[1]));
  if (!x || !y) return std::nullopt;
  return Point{static_cast<double>(*x), static_cast<double>(*y)};
}

// A sortable list makes room only once the mouse has passed the middle of an item.
double just_past(double from, double to) {
  constexpr double kPixels = 2;
  return std::abs(to - from) < kPixels ? to : to + std::copysign(kPixels, to - from);
}

// A list also goes by the direction of travel, so a drag along a row or column first gets in line with it.
Point in_line_with(Point from, Point to) {
  constexpr double kDrift = 24;
  const double across = std::abs(to.x - from.x);
  const double down = std::abs(to.y - from.y);
  if (std::min(across, down) > kDrift) return from;
  return across > down ? Point{from.x, to.y} : Point{to.x, from.y};
}

// Turns what interrupted an action into its outcome, or rethrows it.
void account_for(const Error& problem, ActionOutcome& outcome) {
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

}  // namespace

Task<ActionOutcome> ActionRunner::perform(Json action, std::stop_token stop) {
  ActionOutcome outcome;
  try {
    FrameId frame = script_.main_frame();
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
    for (Json& event : events) event.update({{"x", at.x}, {"y", at.y}});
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

Task<ActionRunner::Aim> ActionRunner::aim(std::string target, std::string stage, std::stop_token stop) {
  if (const auto point = typed_point(target)) co_return Aim{*point, "the point " + target};
  Json request = {{"target", target}, {"stage", stage}, {"rules", rules()}};
  const FrameId frame = co_await script_.frame_of(request, stop);
  const Json found = co_await script_.call(frame, "aim", std::move(request), stop);
  const Point inner{found.at("x"), found.at("y")};
  const Point at = co_await script_.to_viewport(frame, inner, stop);
  co_return Aim{at, string_member(found, "description"), frame, string_member(found, "site"),
                member(found, "isRisky") == true};
}

// A drag can act as a click, so it is risky if either end is. A bare point counts as risky, as its target is
// unknown.
Task<> ActionRunner::approve_drag(std::string from, std::string to, std::stop_token stop) {
  if (guard_.confirm() == Confirm::kNone) co_return;
  std::string approved;
  for (int look = 0; look < 2; ++look) {
    const bool is_asked = look > 0;
    const Aim source = co_await aim(from, "check", stop);
    const Aim goal = co_await aim(to, "check", stop);
    if (!is_asked && guard_.confirm() == Confirm::kRisky && !source.is_risky && !goal.is_risky) co_return;
    const Json page = co_await script_.call(script_.main_frame(), "whereabouts", Json::object(), stop);
    const std::string summary = fmt::format("Drag {} to {}, on {}.", source.description, goal.description,
                                            source.site.empty() ? string_member(page, "site") : source.site);
    if (is_asked && summary != approved)
      throw Error(ErrorCode::kRefused,
                  "Not done: the page changed while the approval was waiting. Take a new snapshot.");
    if (!is_asked) co_await guard_.require_approval(summary);
    approved = summary;
  }
}

Task<> ActionRunner::move_held(Point from, Point to, std::stop_token stop) {
  Json moves = Json::array();
  for (int move = 0; move <= kDragMoves; ++move) {
    const double part = static_cast<double>(move) / kDragMoves;
    const Point at{from.x + ((to.x - from.x) * part), from.y + ((to.y - from.y) * part)};
    moves.push_back(mouse_event("mouseMoved", at));
  }
  // Once more on the spot: the first move over a place only enters it.
  moves.push_back(Json(moves.back()));
  co_await page_.send_input(std::move(moves), std::move(stop));
}

Task<ActionOutcome> ActionRunner::drag(std::string from, std::string to, std::stop_token stop) {
  ActionOutcome outcome;
  Aim source;
  std::optional<Point> held;
  std::optional<Error> interruption;
  try {
    co_await approve_drag(from, to, stop);
    // The goal is checked before anything is picked up, and found again after, as it may need scrolling to.
    Aim goal = co_await aim(to, "check", stop);
    source = co_await aim(from, "grab", stop);
    Json grab =
        Json::array({mouse_event("mouseMoved", source.at, "none"), mouse_event("mousePressed", source.at),
                     mouse_event("mouseMoved", {source.at.x + 5, source.at.y + 5})});
    outcome.gave_input = true;
    held = source.at;
    co_await page_.send_input(std::move(grab), stop);
    goal = co_await aim(to, "drop", stop);
    if (!goal.frame.empty()) goal.at = {just_past(source.at.x, goal.at.x), just_past(source.at.y, goal.at.y)};
    const Point start = goal.frame.empty() ? source.at : in_line_with(source.at, goal.at);
    co_await move_held(start, goal.at, stop);
    held = goal.at;
    outcome.text = fmt::format("Dragged {} to {}.", source.description, goal.description);
  } catch (const Error& problem) {
    interruption = problem;
  }
  try {
    Json release = Json::array({mouse_event("mouseReleased", held.value_or(Point()))});
    if (held) co_await page_.send_input(std::move(release), stop);
    if (!interruption && !source.frame.empty()) {
      const Json seen = co_await script_.call(source.frame, "checkDrop", Json::object(), stop);
      outcome.text += string_member(seen, "remark");
    }
  } catch (const Error& problem) {
    if (!interruption) interruption = problem;
  }
  if (interruption) account_for(*interruption, outcome);
  co_return outcome;
}

}  // namespace glovebox::agent

#include <fmt/format.h>

#include <cmath>

#include "agent/browser/toolbox/action_runner.hpp"
#include "glovebox/base/text.hpp"

// A drag may cross frames, so the agent leads it, and not the page script.

namespace glovebox::agent {
namespace {

constexpr int kDragMoves = 4;
constexpr auto kRestAtGoal = std::chrono::milliseconds(80);
constexpr auto kDropRequestLimit = std::chrono::seconds(3);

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

}  // namespace

Task<ActionRunner::Aim> ActionRunner::aim(std::string target, std::string stage, std::stop_token stop) {
  if (const auto point = typed_point(target)) {
    const Json page = co_await script_.call(script_.main_frame(), "measure", Json::object(), stop);
    const double scale = page.value(Json::json_pointer("/screen/scale"), 1.0);
    co_return Aim{{point->x / scale, point->y / scale}, "the point " + target};
  }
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
Task<bool> ActionRunner::approve_drag(std::string from, std::string to, std::stop_token stop) {
  if (guard_.confirm() == Confirm::kNone) co_return false;
  std::string approved;
  for (int look = 0; look < 2; ++look) {
    const bool is_asked = look > 0;
    const Aim source = co_await aim(from, "check", stop);
    const Aim goal = co_await aim(to, "check", stop);
    if (!is_asked && guard_.confirm() == Confirm::kRisky && !source.is_risky && !goal.is_risky)
      co_return false;
    const Json page = co_await script_.call(script_.main_frame(), "whereabouts", Json::object(), stop);
    const std::string summary = fmt::format("Drag {} to {}, on {}.", source.description, goal.description,
                                            source.site.empty() ? string_member(page, "site") : source.site);
    if (is_asked && summary != approved)
      throw Error(ErrorCode::kRefused,
                  "Not done: the page changed while the approval was waiting. Take a new snapshot.");
    if (!is_asked) co_await guard_.require_approval(summary);
    approved = summary;
  }
  co_return true;
}

Task<> ActionRunner::move_held(Point from, Point to, std::stop_token stop) {
  Json moves = Json::array();
  for (int move = 0; move <= kDragMoves; ++move) {
    const double part = static_cast<double>(move) / kDragMoves;
    const Point at{from.x + ((to.x - from.x) * part), from.y + ((to.y - from.y) * part)};
    moves.push_back(mouse_event("mouseMoved", at));
  }
  // Again on the spot, after a rest: the first move over a place only enters it, and a list that has just
  // made room takes no notice of the mouse for a moment.
  Json again = Json::array({moves.back(), moves.back()});
  co_await page_.send_input(std::move(moves), stop);
  co_await sleep_for(kRestAtGoal, stop);
  co_await page_.send_input(std::move(again), std::move(stop));
}

Task<> ActionRunner::carry(Drag& drag, ActionOutcome& outcome, std::stop_token stop) {
  // The goal is checked before anything is picked up, and found again after, as it may need scrolling to.
  Aim goal = co_await aim(drag.to, "check", stop);
  const Aim source = co_await aim(drag.from, "grab", stop);
  drag.watched_in = source.frame;
  if (source.frame.empty() && !page_.is_outdated()) {
    drag.watched_in = script_.main_frame();
    Json point = {{"x", source.at.x}, {"y", source.at.y}};
    co_await script_.call(drag.watched_in, "grabAt", std::move(point), stop);
  }
  // The user of a tab is asked about a risky drag whatever the session's rules say.
  drag.holds_long = drag.holds_long || (!source.frame.empty() && source.is_risky);
  Json press =
      Json::array({mouse_event("mouseMoved", source.at, "none"), mouse_event("mousePressed", source.at)});
  outcome.gave_input = true;
  drag.held_at = source.at;
  co_await page_.send_input(std::move(press), stop);
  Json hold = {{"long", drag.holds_long}};
  if (!page_.is_outdated()) co_await script_.call(drag.watched_in, "holdStill", std::move(hold), stop);
  Json pull = Json::array({mouse_event("mouseMoved", {source.at.x + 5, source.at.y + 5})});
  co_await page_.send_input(std::move(pull), stop);

  goal = co_await aim(drag.to, "drop", stop);
  if (!goal.frame.empty()) goal.at = {just_past(source.at.x, goal.at.x), just_past(source.at.y, goal.at.y)};
  const Point start = goal.frame.empty() ? source.at : in_line_with(source.at, goal.at);
  co_await move_held(start, goal.at, stop);
  drag.held_at = goal.at;
  outcome.text = fmt::format("Dragged {} to {}.", source.description, goal.description);
}

Task<> ActionRunner::release(Drag& drag, std::stop_token stop) {
  const std::optional<Point> at = std::exchange(drag.held_at, std::nullopt);
  if (!at) co_return;
  Json events = Json::array({mouse_event("mouseReleased", *at)});
  co_await page_.send_input(std::move(events), std::move(stop));
}

Task<Json> ActionRunner::check_drop(const Drag& drag, std::stop_token stop) {
  if (drag.watched_in.empty()) co_return Json();
  // A page may show the move only once its server has agreed.
  const Deadline deadline = after(kDropRequestLimit);
  for (bool in_time = true; in_time && !page_.activity().open_requests.empty();) {
    in_time = co_await page_.wait_for_event(deadline, stop);
  }
  const Activity now = page_.activity();
  Json request = {{"madeRequests", now.ended_requests > 0 || !now.open_requests.empty()},
                  {"mayHoldLonger", !drag.holds_long}};
  co_return co_await script_.call(drag.watched_in, "checkDrop", std::move(request), stop);
}

Task<ActionOutcome> ActionRunner::drag(std::string from, std::string to, std::stop_token stop) {
  ActionOutcome outcome;
  Drag drag{.from = std::move(from), .to = std::move(to)};
  std::optional<Error> interruption;
  try {
    // A yes covers one try. Any other drag is made once more, with a long hold, if nothing at all came of it.
    drag.holds_long = co_await approve_drag(drag.from, drag.to, stop);
    for (bool is_over = false; !is_over; drag.holds_long = true) {
      co_await carry(drag, outcome, stop);
      co_await release(drag, stop);
      const Json seen = co_await check_drop(drag, stop);
      outcome.text += string_member(seen, "remark");
      is_over = drag.holds_long || member(seen, "holdLonger") != true;
    }
  } catch (const Error& problem) {
    interruption = problem;
  }
  try {
    co_await release(drag, stop);
  } catch (const Error& problem) {
    if (!interruption) interruption = problem;
  }
  if (interruption) account_for(*interruption, outcome);
  co_return outcome;
}

}  // namespace glovebox::agent

#include "agent/browser/chromium/open_select.hpp"

#include <cmath>

#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

constexpr int kMaxFrameDepth = 10;
constexpr std::size_t kMaxLabelBytes = 200;

door::from_agent::Select select_in(const Json& reply, Point corner, double scale) {
  door::from_agent::Select select{.selected = integer_member(reply, "selected"),
                                  .left_out = integer_member(reply, "leftOut"),
                                  .x = std::lround(corner.x),
                                  .y = std::lround(corner.y),
                                  .width = std::lround(reply.value("width", 0.0) * scale),
                                  .height = std::lround(reply.value("height", 0.0) * scale)};
  for (const Json& option : member(reply, "options")) {
    select.options.push_back({clip(string_member(option, "label"), kMaxLabelBytes),
                              clip(string_member(option, "group"), kMaxLabelBytes),
                              member(option, "disabled") == true});
  }
  return select;
}

}  // namespace

std::optional<door::from_agent::Select> OpenSelect::describe() const {
  return page_.activity().url == url_ ? select_ : std::nullopt;
}

Task<> OpenSelect::look() {
  std::optional<door::from_agent::Select> found;
  const OnExit show([&] { select_ = std::move(found); });
  url_ = page_.activity().url;
  Point corner;
  double scale = 1;
  FrameId frame = script_.main_frame();
  for (int depth = 0; !frame.empty() && depth < kMaxFrameDepth; ++depth) {
    const Json reply = co_await script_.call(frame, "openSelect", Json::object(), std::stop_token());
    corner = {corner.x + (reply.value("x", 0.0) * scale), corner.y + (reply.value("y", 0.0) * scale)};
    if (reply.contains("options")) found = select_in(reply, corner, scale);
    scale *= reply.value("scale", 1.0);
    frame = string_member(reply, "frame");
  }
}

// By keys, so that the page gets the events of a real choice. They pass over disabled options.
Task<> OpenSelect::choose(std::int64_t index) {
  const std::optional<door::from_agent::Select> shown = select_;
  co_await look();
  if (!shown || !select_ || select_->options != shown->options)
    throw Error(ErrorCode::kRefused, "Nothing was chosen, as the list has closed or changed.");
  const std::vector<door::from_agent::Option>& options = shown->options;
  if (index >= std::ssize(options) || options[static_cast<std::size_t>(index)].disabled)
    throw Error(ErrorCode::kRefused, "That option cannot be chosen.");
  std::vector<std::string> keys = {"Home"};
  for (std::size_t at = 0; at < static_cast<std::size_t>(index); ++at) {
    if (!options[at].disabled) keys.emplace_back("ArrowDown");
  }
  keys.emplace_back("Enter");
  select_.reset();
  co_await press(std::move(keys));
}

Task<> OpenSelect::close() {
  if (select_) co_await look();
  if (!std::exchange(select_, std::nullopt)) co_return;
  std::vector<std::string> keys = {"Escape"};
  co_await press(std::move(keys));
}

// Only the last key is released, so the others go out together.
Task<> OpenSelect::press(std::vector<std::string> keys) {
  static const std::map<std::string, int> codes = {
      {"Enter", 13}, {"Escape", 27}, {"Home", 36}, {"ArrowDown", 40}};
  Json events = Json::array();
  for (const std::string& key : keys)
    events.push_back(
        {{"type", "rawKeyDown"}, {"key", key}, {"code", key}, {"windowsVirtualKeyCode", codes.at(key)}});
  events.push_back(Json(events.back()));
  events.back()["type"] = "keyUp";
  return page_.send_input(std::move(events), std::stop_token());
}

}  // namespace glovebox::agent

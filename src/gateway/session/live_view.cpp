#include "glovebox/gateway/session/live_view.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {

void LiveView::use_browser(Send to_agent) {
  to_agent_ = std::move(to_agent);
  has_asked_ = is_taken_over_;
  has_yielded_ = awaits_frame_ = false;
  page_ = nullptr;
  frame_ = std::string();
  changed_.notify();
}

void LiveView::set_standing(bool is_starting, bool is_taken_over) {
  if (is_starting == is_starting_ && is_taken_over == is_taken_over_) return;
  is_starting_ = is_starting;
  is_taken_over_ = is_taken_over;
  has_asked_ = has_asked_ || is_taken_over;
  has_yielded_ = has_yielded_ && is_taken_over;
  changed_.notify();
}

// The agent may have been taken over, so each message is built anew from the fields that it may have.
bool LiveView::hear_agent(std::string_view message) {
  static const std::string start = fmt::format("{{\"{}\":", door::kLive);
  if (!has_asked_ || !message.starts_with(start) || message.size() > door::kMaxPictureBytes + 1024)
    return false;
  Json said;
  try {
    said = member(parse_json(message), door::kLive);
  } catch (const Error&) {
    return false;
  }
  const std::string type = string_member(said, "type");
  if (type == door::live::kYielded) has_yielded_ = is_taken_over_;
  if (type == door::live::kPage && watchers_ > 0) take_page(said);
  if (type == door::live::kFrame && watchers_ > 0) {
    awaits_frame_ = false;
    frame_ = to_text({{"type", "frame"}, {"jpeg", string_member(said, "jpeg")}});
    ++frame_number_;
  }
  changed_.notify();
  return true;
}

void LiveView::take_page(const Json& message) {
  const auto text = [](const Json& object, const char* name) {
    return clip(string_member(object, name), 2000);
  };
  page_ = {{"url", text(message, "url")}, {"title", text(message, "title")}, {"dialog", nullptr}};
  if (const Json& dialog = member(message, "dialog"); dialog.is_object())
    page_["dialog"] = {{"type", text(dialog, "type")}, {"message", text(dialog, "message")}};
}

std::shared_ptr<void> LiveView::watch() {
  if (watchers_ >= kMostWatchers)
    throw Error(ErrorCode::kQuotaExceeded, fmt::format("The session has {} watchers. Close one.", watchers_));
  ++watchers_;
  return std::make_shared<OnExit>([this] {
    if (--watchers_ > 0) return;
    send({{"type", door::live::kUnwatched}});
    awaits_frame_ = false;
    page_ = nullptr;
    std::string().swap(frame_);
  });
}

void LiveView::ask_for_frame() {
  if (to_agent_ && !std::exchange(awaits_frame_, true)) send({{"type", door::live::kNextFrame}});
}

void LiveView::give_input(Json input) {
  if (!has_yielded_)
    throw Error(ErrorCode::kConflict,
                R"(The agent has the browser. Send take_over, and wait for "control": "person".)");
  send({{"type", door::live::kInput}, {"input", std::move(input)}});
}

Json LiveView::status() const {
  const char* without_browser = is_starting_ ? "starting" : "none";
  const char* taken_over = has_yielded_ ? "person" : "pending";
  return {{"type", "status"},
          {"browser", to_agent_ ? "live" : without_browser},
          {"control", is_taken_over_ ? taken_over : "agent"},
          {"page", page_}};
}

void LiveView::send(Json message) {
  if (!to_agent_) return;
  has_asked_ = true;
  to_agent_(to_text({{door::kLive, std::move(message)}}));
}

}  // namespace glovebox::gateway

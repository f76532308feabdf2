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

void LiveView::set_state(bool is_starting, bool is_taken_over) {
  if (is_starting == is_starting_ && is_taken_over == is_taken_over_) return;
  is_starting_ = is_starting;
  is_taken_over_ = is_taken_over;
  has_asked_ = has_asked_ || is_taken_over;
  has_yielded_ = has_yielded_ && is_taken_over;
  changed_.notify();
}

bool LiveView::hear_agent(const door::from_agent::Live& message) {
  const auto* frame = std::get_if<door::from_agent::Frame>(&message);
  if (!has_asked_ || (frame != nullptr && frame->jpeg.size() > door::kMaxPictureBytes)) return false;

  if (std::holds_alternative<door::from_agent::Yielded>(message)) has_yielded_ = is_taken_over_;
  if (const auto* page = std::get_if<door::from_agent::Page>(&message); page != nullptr && watchers_ > 0)
    take_page(*page);
  if (frame != nullptr && watchers_ > 0) {
    awaits_frame_ = false;
    frame_ = to_text({{"type", "frame"}, {"jpeg", frame->jpeg}});
    ++frame_number_;
  }
  changed_.notify();
  return true;
}

void LiveView::take_page(const door::from_agent::Page& page) {
  constexpr std::size_t kMaxTextBytes = 2000;
  page_ = {{"url", clip(page.url, kMaxTextBytes)},
           {"title", clip(page.title, kMaxTextBytes)},
           {"dialog", nullptr}};
  if (page.dialog)
    page_["dialog"] = {{"type", clip(page.dialog->type, kMaxTextBytes)},
                       {"message", clip(page.dialog->message, kMaxTextBytes)}};
}

std::shared_ptr<void> LiveView::watch() {
  if (watchers_ >= kMostWatchers)
    throw Error(ErrorCode::kQuotaExceeded, fmt::format("The session has {} watchers. Close one.", watchers_));
  ++watchers_;
  return std::make_shared<OnExit>([this] {
    if (--watchers_ > 0) return;
    send(door::to_agent::Unwatched{});
    awaits_frame_ = false;
    page_ = nullptr;
    std::string().swap(frame_);
  });
}

void LiveView::ask_for_frame() {
  if (to_agent_ && !std::exchange(awaits_frame_, true)) send(door::to_agent::NextFrame{});
}

void LiveView::give_input(Json input) {
  if (!has_yielded_)
    throw Error(ErrorCode::kConflict,
                R"(The agent has the browser. Send take_over, and wait for "control": "person".)");
  send(door::to_agent::Input{std::move(input)});
}

Json LiveView::status() const {
  const char* without_browser = is_starting_ ? "starting" : "none";
  const char* taken_over = has_yielded_ ? "person" : "pending";
  return {{"type", "status"},
          {"browser", to_agent_ ? "live" : without_browser},
          {"control", is_taken_over_ ? taken_over : "agent"},
          {"page", page_}};
}

void LiveView::send(door::to_agent::Live message) {
  if (!to_agent_) return;
  has_asked_ = true;
  to_agent_(door::encode_to_agent(std::move(message)));
}

}  // namespace glovebox::gateway

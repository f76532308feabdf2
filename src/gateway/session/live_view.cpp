#include "glovebox/gateway/session/live_view.hpp"

#include <fmt/format.h>

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxPageTextBytes = 2000;
constexpr std::size_t kMaxCopiedTextBytes = 100'000;
constexpr std::size_t kMaxOptionsShown = 2000;
constexpr std::size_t kMaxOptionBytes = 256;

Json shown_select(const door::from_agent::Select& select) {
  Json options = Json::array();
  for (const door::from_agent::Option& option : select.options) {
    if (options.size() == kMaxOptionsShown) break;
    options.push_back({{"label", clip(option.label, kMaxOptionBytes)},
                       {"group", clip(option.group, kMaxOptionBytes)},
                       {"disabled", option.disabled}});
  }
  return {{"options", std::move(options)},
          {"selected", select.selected},
          {"left_out", select.left_out},
          {"x", select.x},
          {"y", select.y},
          {"width", select.width},
          {"height", select.height}};
}

Json shown_notice(const door::from_agent::Notice& notice, std::size_t max_bytes) {
  return {{"number", notice.number}, {"text", clip(notice.text, max_bytes)}};
}

}  // namespace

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
  page_ = {{"url", clip(page.url, kMaxPageTextBytes)},
           {"title", clip(page.title, kMaxPageTextBytes)},
           {"dialog", nullptr}};
  if (page.dialog)
    page_["dialog"] = {{"type", clip(page.dialog->type, kMaxPageTextBytes)},
                       {"message", clip(page.dialog->message, kMaxPageTextBytes)}};
  if (page.select) page_["select"] = shown_select(*page.select);
  if (page.file_chooser)
    page_["file_chooser"] = {{"multiple", page.file_chooser->multiple},
                             {"accept", clip(page.file_chooser->accept, kMaxPageTextBytes)}};
  if (page.copied) page_["copied"] = shown_notice(*page.copied, kMaxCopiedTextBytes);
  if (page.problem) page_["problem"] = shown_notice(*page.problem, kMaxPageTextBytes);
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

#include "agent/session/frame_sender.hpp"

#include "glovebox/protocol/door.hpp"

namespace glovebox::agent {
namespace {

constexpr auto kFramePeriod = std::chrono::milliseconds(66);

}  // namespace

void FrameSender::ask_for_frame() {
  if (screen_ == nullptr) return;
  is_watched_ = wants_frame_ = true;
  if (!std::exchange(is_running_, true)) spawn(executor_, run());
}

void FrameSender::stop() {
  is_watched_ = wants_frame_ = false;
  page_.reset();
  std::string().swap(last_frame_);
  if (screen_ != nullptr) screen_->stop_frames();
}

Task<> FrameSender::run() {
  const OnExit over([this] { is_running_ = false; });
  while (is_watched_) {
    std::string frame = wants_frame_ ? screen_->take_frame() : "";
    if (!frame.empty() && frame != last_frame_ && frame.size() <= door::kMaxPictureBytes) {
      wants_frame_ = false;
      last_frame_ = frame;
      send_(door::from_agent::Frame{std::move(frame)});
    }
    const door::from_agent::Page page = co_await screen_->describe();
    if (is_watched_ && page != page_) send_(page_.emplace(page));
    co_await sleep_for(kFramePeriod);
  }
}

}  // namespace glovebox::agent

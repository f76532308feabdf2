#pragma once

#include "agent/browser/chromium/chromium_page.hpp"
#include "agent/browser/toolbox/toolbox.hpp"
#include "glovebox/agent/browser/screen.hpp"

namespace glovebox::agent {

// The Screen of the sandbox's own Chromium. Frames are encoded only while they are being taken.
class ChromiumScreen final : public Screen {
 public:
  ChromiumScreen(DevTools& devtools, ChromiumPage& page, Toolbox& toolbox);

  Task<door::from_agent::Page> describe() override;
  std::string take_frame() override;
  void stop_frames() override;
  [[nodiscard]] std::string origin() const override;
  Task<> give_input(Json input) override;
  Task<> end_input(std::vector<std::string> typed) override;

 private:
  void start_frames(std::string session);

  DevTools& devtools_;
  ChromiumPage& page_;
  Toolbox& toolbox_;
  std::string filmed_session_;
  std::string frame_;
  std::vector<Json> unacknowledged_;
  bool may_have_missed_one_ = false;
};

}  // namespace glovebox::agent

#pragma once

#include "agent/browser/chromium/chromium_page.hpp"
#include "agent/browser/chromium/open_select.hpp"
#include "agent/browser/chromium/persons_files.hpp"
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
  void follow_copies();
  void tell_problem(std::string problem);
  Task<> answer_dialog(Json input);
  Task<> answer_list_or_chooser(Json input);
  Task<> give_files(Json workspace_paths);
  Task<> send_to_page(Json input);

  DevTools& devtools_;
  ChromiumPage& page_;
  Toolbox& toolbox_;
  OpenSelect select_{page_, toolbox_.script()};
  PersonsFiles files_{toolbox_};
  bool has_person_ = false;  // from their first input until they hand back
  std::int64_t copies_seen_ = 0;
  std::int64_t problems_ = 0;
  std::optional<door::from_agent::Notice> copied_;
  std::optional<door::from_agent::Notice> problem_;
  std::string filmed_session_;
  std::string frame_;
  std::vector<Json> unacknowledged_;
  bool may_have_missed_one_ = false;
};

}  // namespace glovebox::agent

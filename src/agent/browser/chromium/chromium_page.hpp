#pragma once

#include "agent/browser/chromium/desktop.hpp"
#include "agent/browser/chromium/open_chooser.hpp"
#include "agent/browser/chromium/printer.hpp"
#include "agent/browser/chromium/script_host.hpp"
#include "agent/browser/chromium/sign_ins.hpp"

namespace glovebox::agent {

// The Page of the sandbox's own Chromium.
class ChromiumPage final : public Page {
 public:
  ChromiumPage(DevTools& devtools, const std::filesystem::path& downloads, const BrowserSetup& setup);

  Tabs& open_tabs() { return tabs_; }
  ScriptHost& script() { return script_; }
  OpenChooser& chooser() { return chooser_; }
  [[nodiscard]] const Desktop& desktop() const { return desktop_; }

  void note_guest() { is_untouched_ = false; }

  [[nodiscard]] bool is_untouched() const override { return is_untouched_; }
  [[nodiscard]] std::vector<Frame> frames() const override { return tabs_.current_frames(); }
  Task<Json> call(FrameId frame, std::string function, Json argument, std::stop_token stop) override;
  Task<> send_input(Json events, std::stop_token stop) override;
  Task<> set_files(FrameId frame, std::vector<std::filesystem::path> files, std::stop_token stop) override;
  std::optional<FrameId> offer_open_chooser() override { return chooser_.offer(); }
  Task<> navigate(std::string url, std::stop_token stop) override;
  Task<bool> go(HistoryStep step, std::stop_token stop) override;
  Task<> answer_dialog(bool accept, std::string text) override;
  Task<bool> sign_in(Credentials credentials) override;
  Task<std::vector<TabInfo>> tabs() override;
  Task<> open_tab() override { return tabs_.open(); }
  Task<> select_tab(std::string id) override;
  Task<> close_tab(std::string id) override { return tabs_.close(std::move(id)); }
  Task<std::string> screenshot(Shot shot, std::stop_token stop) override;
  Task<> print_to_pdf(std::filesystem::path file, std::stop_token stop) override;
  Task<PrintedCopy> print_copy(Printout printout, Json secrets, std::filesystem::path file) override;
  Task<Json> evaluate(std::string script, std::stop_token stop) override;
  void begin_action() override;
  void end_action() override { tabs_.end_action(); }
  [[nodiscard]] Activity activity() const override;
  News& news() override { return news_; }
  Task<bool> wait_for_event(Deadline deadline, std::stop_token stop) override;

 private:
  DevTools::Pending send(std::string_view method, const Json& params = Json::object());
  Task<bool> responds(std::stop_token stop);
  Task<bool> free_tab(std::stop_token stop);
  Task<> begin_load(DevTools::Pending command, std::stop_token stop);

  DevTools& devtools_;
  News news_;
  Tabs tabs_;
  Traffic traffic_;
  ScriptHost script_;
  SignIns sign_ins_;
  Desktop desktop_;
  Printer printer_{devtools_, tabs_};
  OpenChooser chooser_{devtools_, tabs_};
  bool input_left_ = false;
  bool is_untouched_ = true;
};

}  // namespace glovebox::agent

#pragma once

#include <functional>

#include "agent/browser/page.hpp"

namespace glovebox::agent {

// The Page of the user's own browser. The extension does the work and keeps the time limits, and sends its
// state whenever that changes. docs/extension.md has the messages.
class RemotePage final : public Page {
 public:
  explicit RemotePage(std::function<void(Json)> relay) : relay_(std::move(relay)) {}

  void take(const Json& message);

  Task<> ready(std::stop_token stop) override;
  [[nodiscard]] bool is_outdated() const override { return is_outdated_; }
  [[nodiscard]] std::vector<Frame> frames() const override { return frames_; }
  Task<Json> call(FrameId frame, std::string function, Json argument, std::stop_token stop) override;
  Task<> send_input(Json events, std::stop_token stop) override;
  std::optional<std::string> take_given_input() override { return std::exchange(given_input_, std::nullopt); }
  Task<> set_files(FrameId frame, std::vector<std::filesystem::path> files, std::stop_token stop) override;
  Task<> navigate(std::string url, std::stop_token stop) override;
  Task<bool> go(HistoryStep step, std::stop_token stop) override;
  Task<> answer_dialog(bool accept, std::string text) override;
  Task<std::vector<TabInfo>> tabs() override;
  Task<> open_tab() override { return tell("open_tab", Json::object(), tool_stop_); }
  Task<> select_tab(std::string id) override { return tell("select_tab", {{"id", id}}, tool_stop_); }
  Task<> close_tab(std::string id) override { return tell("close_tab", {{"id", id}}, tool_stop_); }
  Task<std::string> screenshot(Shot shot, std::stop_token stop) override;
  Task<> print_to_pdf(std::filesystem::path file, std::stop_token stop) override;
  Task<Json> evaluate(std::string script, std::stop_token stop) override;
  void begin_action() override;
  void end_action() override;
  [[nodiscard]] Activity activity() const override { return activity_; }
  News& news() override { return news_; }
  Task<bool> wait_for_event(Deadline deadline, std::stop_token stop) override;

 private:
  Task<Json> ask(std::string method, Json params, std::stop_token stop);
  Task<> tell(std::string method, Json params, std::stop_token stop);
  void take_state(const Json& state);
  void take_news(const Json& news);

  std::function<void(Json)> relay_;
  std::stop_token tool_stop_;  // for the calls that take none
  bool has_state_ = false;
  bool is_outdated_ = false;
  int connections_lost_ = 0;
  std::vector<Frame> frames_{1};
  Activity activity_;
  News news_;
  std::string action_id_;
  bool is_acting_ = false;
  bool user_is_asked_ = false;
  std::pair<Deadline, Duration> grace_;  // a deadline, and how long the user has kept it waiting
  // From the clock, so that a late reply to a lost sandbox's call is not taken for one to this one's.
  std::int64_t last_call_ = now_ms() * 1000;
  Json reply_;
  std::optional<std::string> given_input_;
  Signal heard_;
};

}  // namespace glovebox::agent

#pragma once

#include <deque>

#include "agent/session/session_guard.hpp"
#include "glovebox/agent/browser/screen.hpp"
#include "glovebox/agent/engine/turn_context.hpp"

namespace glovebox::agent {

// Gives the browser to either a person or the running turn, never both. The person gets it when the action
// under way has ended, and their input goes to the page and nowhere else.
class Takeover final : public Person {
 public:
  // `on_yield` tells the gateway that input may come.
  Takeover(const Executor& executor, Screen* screen, SessionGuard& guard, std::function<void()> on_yield);

  void begin();
  void give_input(Json input);
  void end();
  // Whether the pages may show typed text that no mask knows yet.
  [[nodiscard]] bool has_unmasked_input() const { return has_given_input_; }

  Task<> wait_until_away(std::stop_token stop) override;
  void set_acting(bool is_acting) override;
  [[nodiscard]] std::stop_token arrival() const override { return arrival_.get_token(); }
  [[nodiscard]] bool has_news() const override { return has_news_; }
  std::string take_news() override;

 private:
  Task<> serve_input();
  Task<> mask_input();
  void yield_if_free();
  [[nodiscard]] bool is_here() const { return arrival_.stop_requested() || !inputs_.empty(); }

  Executor executor_;
  Screen* screen_;
  SessionGuard& guard_;
  std::function<void()> on_yield_;
  std::stop_source arrival_;
  bool is_acting_ = true;  // until the session's pages are restored
  bool has_yielded_ = false;
  bool has_given_input_ = false;
  bool has_news_ = false;
  std::deque<Json> inputs_;
  TypedText typed_;
  Signal left_;
};

}  // namespace glovebox::agent

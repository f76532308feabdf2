#pragma once

#include <functional>
#include <memory>
#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {

// Between a session's browser and those who watch it. It holds the latest frame and stores nothing. The agent
// makes a frame only when a watcher is ready for one.
class LiveView {
 public:
  static constexpr int kMostWatchers = 8;

  using Send = std::function<void(std::string message)>;

  // From the actor. `to_agent` is null while the session has no browser.
  void use_browser(Send to_agent);
  void set_state(bool is_starting, bool is_taken_over);
  // False if the message is too large, or nothing was ever asked of this browser.
  bool hear_agent(const door::from_agent::Live& message);

  // The caller watches for as long as it holds the result. Throws quota_exceeded.
  [[nodiscard]] std::shared_ptr<void> watch();
  void ask_for_frame();
  // Throws conflict unless a person has the browser.
  void give_input(Json input);

  // Messages for watchers. A number rises with each new one.
  [[nodiscard]] Json status() const;
  [[nodiscard]] const std::string& frame() const { return frame_; }
  [[nodiscard]] std::uint64_t frame_number() const { return frame_number_; }
  [[nodiscard]] const Signal& changed() const { return changed_; }

 private:
  void send(door::to_agent::Live message);
  void take_page(const door::from_agent::Page& page);

  Send to_agent_;
  bool has_asked_ = false;  // whether this browser was ever asked for a frame or lent to a person
  bool is_starting_ = false;
  bool is_taken_over_ = false;
  bool has_yielded_ = false;
  bool awaits_frame_ = false;
  int watchers_ = 0;
  Json page_;
  std::string frame_;
  std::uint64_t frame_number_ = 0;
  Signal changed_;
};

}  // namespace glovebox::gateway

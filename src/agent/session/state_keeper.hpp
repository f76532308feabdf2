#pragma once

#include <set>

#include "agent/session/loss_notices.hpp"
#include "agent/session/session_guard.hpp"
#include "agent/session/takeover.hpp"

namespace glovebox::agent {

// Knows what the gateway has of the browser's state, and works out what it lacks.
class StateKeeper {
 public:
  // `send_late` sends a state that no action waits for.
  StateKeeper(Executor executor, Browser& browser, const SessionGuard& guard, const Takeover& takeover,
              LossNotices& notices, std::function<void(Json)> send_late);

  Task<> restore(door::to_agent::Attach order);
  // The next state to send, or null if there is nothing new. Storage that changes soon after is sent late.
  Task<Json> changes();
  // That action will save, and must see for itself what it has stored.
  void note_action() { second_look_.cancel(); }
  // As changes(), if only the notices can have changed.
  Json changed_notices();
  // Ends once a state that `changes()` said would follow has been sent.
  Task<> wait_until_sent();
  // Nothing is saved while a person types, so the stored state has to say that it lacks that.
  void note_person();

 private:
  void take(Json state);
  void take_section(const std::string& name, Json value);
  Json take_unsent(bool even_if_empty);
  void begin_late_save();
  Task<> save_late();

  Executor executor_;
  Browser& browser_;
  const SessionGuard& guard_;
  const Takeover& takeover_;
  LossNotices& notices_;
  std::function<void(Json)> send_late_;
  Json storage_ = Json::object();
  Json pages_ = Json::object();
  bool storage_is_unsent_ = false;
  std::set<std::string> unsent_sections_;
  bool is_saving_late_ = false;
  bool has_announced_ = false;  // that more follows
  Signal saved_late_;
  Timer second_look_{executor_};
};

}  // namespace glovebox::agent

#pragma once

#include "agent/browser/toolbox/script_client.hpp"

namespace glovebox::agent {

// What an action came to. It claims only what was read back from the page, or what the input is known to
// mean.
struct ActionOutcome {
  std::string text;  // starts with one plain sentence
  bool failed = false;
  bool cut_short = false;  // a dialog or another page came before the check that follows the input
  bool gave_input = false;
  Json lines;  // of the main frame, settled, if the script sent them along
};

// Carries out actions. The page script leads: it checks the target, asks for input step by step, and
// reads back what that did.
class ActionRunner {
 public:
  ActionRunner(Page& page, ScriptClient& script, Guard& guard)
      : page_(page), script_(script), guard_(guard) {}

  // `action` has a `kind` and maybe a `target` or a `frame`; web/page/tool.js lists the rest. With `settle`,
  // the script waits for the page afterwards. A refusal is a failed outcome.
  Task<ActionOutcome> perform(Json action, std::stop_token stop);
  Task<ActionOutcome> drag(std::string from, std::string to, std::stop_token stop);

 private:
  struct Aim {
    Point at;
    std::string description;
    FrameId frame;  // empty for a point that was given as such
    std::string site;
    bool is_risky = true;
  };

  struct Drag {
    std::string from;
    std::string to;
    bool holds_long = false;       // before the mouse moves
    std::optional<Point> held_at;  // while the button is down
    FrameId watched_in;            // empty if no script watches it
  };

  // Turns what interrupted an action into its outcome, or rethrows it.
  static void account_for(const Error& problem, ActionOutcome& outcome);
  Task<Json> next_step(FrameId frame, std::string function, Json argument, ActionOutcome& outcome,
                       std::stop_token stop);
  Task<> follow_steps(FrameId frame, Json action, ActionOutcome& outcome, std::stop_token stop);
  Task<> give_input(FrameId frame, Json input, ActionOutcome& outcome, std::stop_token stop);
  Task<Aim> aim(std::string target, std::string stage, std::stop_token stop);
  // False if no approval was needed.
  Task<bool> approve_drag(std::string from, std::string to, std::stop_token stop);
  [[nodiscard]] Json rules() const;
  Task<> move_held(Point from, Point to, std::stop_token stop);
  Task<> carry(Drag& drag, ActionOutcome& outcome, std::stop_token stop);
  Task<> release(Drag& drag, std::stop_token stop);
  Task<Json> check_drop(const Drag& drag, std::stop_token stop);

  Page& page_;
  ScriptClient& script_;
  Guard& guard_;
};

}  // namespace glovebox::agent

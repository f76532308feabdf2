#pragma once

#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/replay/player.hpp"

namespace glovebox::agent {

// Recordings of intents that are near the turn's. None runs unless the model chooses it.
class Offers {
 public:
  // `near` is the door's list.
  explicit Offers(const Json& near = Json());

  // For the model. Empty if there are none.
  [[nodiscard]] std::string describe() const;
  // The tool run_recording. The watcher sees each step, so that the turn's own words get a recording.
  Task<mcp::ToolResult> run(Json arguments, TurnContext& turn, Browser& browser, CallWatcher& watcher) const;

 private:
  struct Offer {
    std::string recording_id;
    std::string pattern;
    Script script;
  };

  std::vector<Offer> offers_;
};

}  // namespace glovebox::agent

#pragma once

#include <optional>
#include <string>

#include "frame_sender.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/net/websocket.hpp"
#include "session_guard.hpp"
#include "takeover.hpp"

namespace glovebox::agent {

// Serves one session: it takes the gateway's orders from the control socket, and does them one at a time.
class Agent final : GatewayLink {
 public:
  Agent(Executor executor, net::WebSocket control, Browser& browser, SessionGuard& guard,
        DoorClient& door_client, DoorAddress door);

  // Ends when the control socket closes.
  Task<> serve();

 private:
  void send(const Json& message) override;
  Task<bool> request_call(Json message) override;
  Task<> save_state() override;

  Task<std::string> request_approval(std::string summary);
  Task<> carry_out_orders();
  void hear_live_view(Json message);
  Task<Json> changed_state();
  Task<> answer_hand_back();
  Task<> attach(Json order);
  Task<> run_turn(Json order, std::stop_token stop);

  Executor executor_;
  net::WebSocket control_;
  Browser& browser_;
  SessionGuard& guard_;
  DoorClient& door_client_;
  FrameSender frames_;
  Takeover takeover_;
  mcp::Server tool_server_;
  mcp::Client tools_{tool_server_};
  Json tool_list_;
  ModelClient model_;
  History history_;
  std::string instructions_;
  std::string restore_note_;
  Json saved_state_;
  bool has_had_turn_ = false;
  Timer trim_timer_{executor_};

  std::deque<Json> orders_;
  std::stop_source turn_stop_;
  std::optional<bool> acknowledgement_;
  std::string verdict_;
  Signal arrived_;
};

}  // namespace glovebox::agent

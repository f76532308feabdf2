#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "agent/session/frame_sender.hpp"
#include "agent/session/session_guard.hpp"
#include "agent/session/state_keeper.hpp"
#include "agent/session/takeover.hpp"
#include "glovebox/agent/browser/browser.hpp"
#include "glovebox/agent/engine/conversation.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::agent {

// Serves one session: it takes the gateway's orders from the control socket, and does them one at a time.
class Agent final : GatewayLink {
 public:
  Agent(Executor executor, net::WebSocket control, Browser& browser, SessionGuard& guard,
        DoorClient& door_client, DoorAddress door);

  Task<> prepare();
  // Begins with the messages that were read before. Ends when the control socket closes.
  Task<> serve(std::vector<door::ToAgent> first_messages);

 private:
  // The messages that take time. They are carried out in the order in which they came.
  using Order = std::variant<door::to_agent::Attach, door::to_agent::Turn, door::to_agent::Save,
                             door::to_agent::HandBack>;

  void send(door::FromAgent message) override;
  Task<bool> request_call(door::from_agent::Call call) override;
  Task<mcp::ToolResult> ask_user(AskedQuestion question) override;
  Task<> save_state() override;

  void hear(door::ToAgent message);
  void update_idleness();
  void take(door::to_agent::Control message);
  void take(door::to_agent::Live message);
  void take(const door::Relayed& relayed) { browser_.take_relayed(relayed.message); }
  Task<> carry_out_orders();
  Task<> carry_out(door::to_agent::Attach order);
  Task<> carry_out(door::to_agent::Turn order);
  Task<> carry_out(door::to_agent::Save order);
  Task<> carry_out(door::to_agent::HandBack order);

  Task<> lend_browser(door::to_agent::Lend order);
  Task<Verdict> request_approval(std::string summary);

  Executor executor_;
  net::WebSocket control_;
  Browser& browser_;
  SessionGuard& guard_;
  DoorClient& door_client_;
  FrameSender frames_;
  Takeover takeover_;
  LossNotices notices_{browser_};
  StateKeeper state_;
  mcp::Server tool_server_;
  mcp::Client tools_{tool_server_};
  Json tool_list_;
  ModelClient model_;
  History history_;
  std::string instructions_;
  std::string restore_note_;
  bool has_had_turn_ = false;
  bool is_restored_ = false;
  int guests_ = 0;
  Timer trim_timer_{executor_};

  std::deque<Order> orders_;
  bool is_carrying_out_ = false;
  TurnContext* turn_ = nullptr;
  std::stop_source turn_stop_;
  std::optional<bool> acknowledgement_;
  std::optional<Verdict> verdict_;
  std::optional<mcp::ToolResult> user_reply_;
  Signal arrived_;
};

}  // namespace glovebox::agent

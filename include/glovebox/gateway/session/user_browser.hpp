#pragma once

#include <functional>
#include <optional>
#include <string>

#include "glovebox/base/weak_registry.hpp"
#include "glovebox/gateway/store/records.hpp"
#include "glovebox/net/websocket.hpp"
#include "glovebox/protocol/messages.hpp"

namespace glovebox::gateway {

// A turn that wants a user's browser. The first two functions are called later, never from within a call.
struct TabTurn {
  std::string session_id;
  std::string turn_id;
  Json allowed_domains;  // host lists, all of which must match
  std::function<void()> on_ready;
  std::function<void(const Outcome&)> on_end;
  std::function<void(std::string message)> to_agent;
};

// One installation of the extension, across its connections. It relays between that and the agent of the one
// turn that has it. Neither is trusted, so each message is parsed and written anew.
class UserBrowser {
 public:
  static constexpr auto kReconnectLimit = std::chrono::seconds(10);
  static constexpr auto kSilenceInTurn = std::chrono::seconds(15);
  static constexpr auto kSilenceAtRest = std::chrono::seconds(60);

  UserBrowser(Executor executor, std::string browser_id)
      : executor_(std::move(executor)), browser_id_(std::move(browser_id)), timer_(executor_) {}

  // Ends with the connection, which takes the place of any earlier one. Throws if it breaks the protocol.
  Task<> serve(net::WebSocket socket, CallerId owner, std::string name);
  void disconnect();

  [[nodiscard]] bool is_seen_by(const CallerId& caller) const { return socket_ && caller.sees(owner_); }
  [[nodiscard]] const std::string& id() const { return browser_id_; }
  [[nodiscard]] Json describe() const;

  void claim(TabTurn turn);
  // These do nothing unless that turn has the browser.
  void release(const std::string& turn_id);
  void relay_from_agent(const std::string& turn_id, door::Relayed relayed);
  void announce(const StoredEvent& event);

 private:
  void take(Json message);
  void take_sharing(const Json& message);
  void offer_turn();
  void end_turn(const Outcome& outcome);
  void lose_connection();
  void watch_silence();
  void send(const Json& message) const;
  void tell_agent(Json message) const;
  [[nodiscard]] bool is_held_by(const std::string& turn_id) const {
    return turn_ && turn_->turn_id == turn_id;
  }

  Executor executor_;
  std::string browser_id_;
  CallerId owner_;
  std::string name_;
  std::optional<net::WebSocket> socket_;
  int connections_ = 0;
  std::int64_t connected_ms_ = 0;
  std::optional<Json> shared_tab_;  // null if none is shared; nothing until this connection has said
  Json page_state_;                 // the latest, which saves each turn a round trip
  std::optional<TabTurn> turn_;
  bool turn_has_begun_ = false;
  bool extension_knows_turn_ = false;
  Timer timer_;
};

using UserBrowsers = WeakRegistry<std::string, UserBrowser>;

}  // namespace glovebox::gateway

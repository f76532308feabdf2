#include "glovebox/gateway/session/user_browser.hpp"

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxPageStateBytes = std::size_t{256} * 1024;

}  // namespace

Task<> UserBrowser::serve(net::WebSocket socket, CallerId owner, std::string name) {
  disconnect();
  const int connection = ++connections_;
  socket_ = socket;
  owner_ = std::move(owner);
  name_ = std::move(name);
  connected_ms_ = now_ms();
  send({{"type", "welcome"}, {"browser_id", browser_id_}});
  for (;;) {
    watch_silence();
    const auto text = co_await socket.read();
    if (connections_ != connection) co_return;
    try {
      if (!text) break;
      take(parse_json(*text));
    } catch (const Error&) {
      lose_connection();
      throw;
    }
  }
  lose_connection();
}

void UserBrowser::disconnect() {
  if (socket_) socket_->close();
  lose_connection();
}

Json UserBrowser::describe() const {
  return {{"browser_id", browser_id_},
          {"name", name_},
          {"subject", owner_.subject.empty() ? Json() : Json(owner_.subject)},
          {"connected_at", to_rfc3339(connected_ms_)},
          {"tab", shared_tab_.value_or(Json())},
          {"session_id", turn_ ? Json(turn_->session_id) : Json()}};
}

void UserBrowser::claim(TabTurn turn) {
  if (turn_) {
    const Error busy(ErrorCode::kBrowserBusy,
                     "Another session's turn is using the browser. Wait for it, or cancel it.");
    return glovebox::post(executor_, [end = turn.on_end, busy] { end(Outcome::failed(busy)); });
  }
  turn_ = std::move(turn);
  turn_has_begun_ = false;
  watch_silence();
  offer_turn();
}

void UserBrowser::release(const std::string& turn_id) {
  if (!is_held_by(turn_id)) return;
  tell_agent({{"type", "lost"}});
  if (std::exchange(extension_knows_turn_, false)) send({{"type", "turn_end"}});
  turn_.reset();
  watch_silence();
}

void UserBrowser::relay_from_agent(const std::string& turn_id, door::Relayed relayed) {
  if (!is_held_by(turn_id) || !extension_knows_turn_) return;
  Json& message = relayed.message;
  if (member(message, "type") == "sync") return tell_agent({{"type", "state"}, {"state", page_state_}});
  send({{"type", "page"}, {"page", std::move(message)}});
}

void UserBrowser::announce(const StoredEvent& event) {
  const bool is_of_approval =
      event.name == event::Approval::kName || event.name == event::ApprovalResolved::kName;
  if (!is_of_approval || !is_held_by(event.turn_id)) return;
  Json message = parse_own_json(event.data);
  message["type"] = event.name;
  send(message);
}

void UserBrowser::take(Json message) {
  const std::string type = string_member(message, "type");
  if (type == "ping") return send({{"type", "pong"}});
  if (type == "sharing") return take_sharing(message);
  // Other types are left for later versions.
  if (type != "state" && type != "reply") return;
  if (type == "state") {
    page_state_ = member(message, "state");
    if (to_text(page_state_).size() > kMaxPageStateBytes)
      throw Error(ErrorCode::kTooLarge, "A state is over 256 KiB.");
  }
  if (extension_knows_turn_ && (type == "state" || is_held_by(string_member(message, "turn_id"))))
    tell_agent(std::move(message));
}

void UserBrowser::take_sharing(const Json& message) {
  const Json& tab = member(message, "tab");
  shared_tab_ = tab.is_object() ? Json{{"url", clip(string_member(tab, "url"), 2000)},
                                       {"title", clip(string_member(tab, "title"), 300)}}
                                : Json();
  if (tab.is_object() || !turn_ || !turn_has_begun_) return offer_turn();
  const std::string cause = clip(string_member(message, "cause"), 300);
  end_turn(Outcome::cancelled(cause.empty() ? "The tab is no longer shared." : cause));
}

void UserBrowser::offer_turn() {
  if (!turn_ || !shared_tab_ || extension_knows_turn_) return;
  if (shared_tab_->is_null()) {
    return end_turn(
        Outcome::failed(Error(ErrorCode::kTabNotShared,
                              "The user shares no tab now. They can share one in the extension's panel.")));
  }
  extension_knows_turn_ = true;
  send({{"type", "turn"},
        {"session_id", turn_->session_id},
        {"turn_id", turn_->turn_id},
        {"allowed_domains", turn_->allowed_domains}});
  if (std::exchange(turn_has_begun_, true)) return tell_agent({{"type", "state"}, {"state", page_state_}});
  glovebox::post(executor_, turn_->on_ready);
}

void UserBrowser::end_turn(const Outcome& outcome) {
  if (turn_) glovebox::post(executor_, [end = turn_->on_end, outcome] { end(outcome); });
}

void UserBrowser::lose_connection() {
  if (!socket_) return;
  ++connections_;
  socket_.reset();
  shared_tab_.reset();
  if (std::exchange(extension_knows_turn_, false)) tell_agent({{"type", "lost"}});
  watch_silence();
}

void UserBrowser::watch_silence() {
  if (socket_) return timer_.set(after(turn_ ? kSilenceInTurn : kSilenceAtRest), [this] { disconnect(); });
  timer_.set(turn_ ? after(kReconnectLimit) : kNever, [this] {
    end_turn(Outcome::failed(Error(ErrorCode::kBrowserDisconnected,
                                   "The user's browser is not connected, and did not come back within 10 s. "
                                   "Check that it is open and online.")));
  });
}

void UserBrowser::send(const Json& message) const {
  if (socket_) socket_->send(to_text(message));
}

void UserBrowser::tell_agent(Json message) const {
  if (turn_) turn_->to_agent(door::encode_to_agent(door::Relayed{std::move(message)}));
}

}  // namespace glovebox::gateway

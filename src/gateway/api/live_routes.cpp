#include "live_input.hpp"
#include "session_calls.hpp"
#include "socket_call.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::size_t kMaxInputBytes = std::size_t{64} * 1024;
constexpr auto kStatusPeriod = std::chrono::seconds(15);  // so that no proxy takes the socket for idle

// What the two directions of one watcher's socket share.
struct Watcher {
  net::WebSocket socket;
  std::shared_ptr<SessionActor> actor;
  std::stop_source ended;
  bool wants_frame = true;
};

// Sends only the latest frame and status, so that nothing queues up for a slow watcher.
Task<> show(std::shared_ptr<Watcher> watcher) {
  const OnExit over([watcher] { watcher->ended.request_stop(); });
  LiveView& view = watcher->actor->live_view();
  Json shown_status;
  std::uint64_t shown_frame = 0;
  Deadline status_due = Clock::now();
  while (!watcher->ended.stop_requested() && !watcher->actor->why_closed()) {
    if (Json status = view.status(); status != shown_status || Clock::now() >= status_due) {
      shown_status = std::move(status);
      status_due = after(kStatusPeriod);
      watcher->socket.send(to_text(shown_status));
    } else if (watcher->wants_frame && !view.frame().empty() && view.frame_number() != shown_frame) {
      watcher->wants_frame = false;
      shown_frame = view.frame_number();
      watcher->socket.send(view.frame());
    } else {
      if (watcher->wants_frame) view.ask_for_frame();
      co_await view.changed().wait(status_due, watcher->ended.get_token());
    }
    co_await watcher->socket.flush(kNever);
  }
}

void obey(Call& call, const Sessions& sessions, Watcher& watcher, const Json& message) {
  const std::string type = string_member(message, "type");
  SessionActor& actor = *watcher.actor;
  if (type == "next_frame") {
    watcher.wants_frame = true;
    return actor.live_view().changed().notify();
  }
  const AuditEntry by_whom = call.audit_entry(audit_kind::kTakeoverBegan, "");
  if (type == "take_over") {
    call.count_request();
    sessions.refuse_if_full(call.caller, actor);
    return actor.tell([&](SessionMachine& machine) { machine.take_over(call.caller, by_whom); });
  }
  if (type == "hand_back") return actor.tell([&](SessionMachine& machine) { machine.hand_back(by_whom); });
  actor.live_view().give_input(parse_live_input(message));
  actor.tell(&SessionMachine::note_input);
}

Task<> serve_watcher(Call& call, Sessions& sessions, net::WebSocket socket, Json hello) {
  if (member(hello, "type") != "hello")
    throw invalid_request(R"(The first message must be {"type": "hello", "key"}.)");
  call.sign_in(string_member(hello, "key"), {});
  const SessionRecord session = co_await find_session(call, sessions);
  if (session.settings.get<SessionSettings>().is_in_tab())
    throw Error(ErrorCode::kConflict,
                "This session works in a user's own tab, which the gateway cannot show.");
  call.caller.require(Grant::kSandbox);
  call.count_as_stream();
  socket.limit_messages(kMaxInputBytes);

  const auto actor = co_await sessions.actor_for(session);
  const std::shared_ptr<void> watching = actor->live_view().watch();
  const auto watcher = std::make_shared<Watcher>(Watcher{socket, actor});
  const OnExit left([watcher] { watcher->ended.request_stop(); });
  const std::stop_callback hang_up(watcher->ended.get_token(), [socket] { socket.close(); });
  const std::stop_callback at_stop(sessions.stopped(), [socket] { socket.close(); });
  spawn(call.exchange.executor(), stop_when_invalid(call.caller, watcher->ended));
  spawn(call.exchange.executor(), show(watcher));
  for (;;) {
    const auto text = co_await socket.read();
    if (!text) co_return;
    try {
      obey(call, sessions, *watcher, parse_json(*text));
    } catch (const Error& problem) {
      socket.send(to_text({{"type", "error"}, {"code", problem.code()}, {"message", problem.message()}}));
    }
    co_await socket.flush(kNever);
  }
}

Task<> watch_session(Call& call, Sessions& sessions) {
  return serve_socket(call, [&](net::WebSocket socket, Json hello) {
    return serve_watcher(call, sessions, std::move(socket), std::move(hello));
  });
}

}  // namespace

Routes live_routes(Sessions& sessions) {
  return {
      {"GET", "/api/sessions/{session_id}/live", given(watch_session, sessions), {}, {}, false},
  };
}

}  // namespace glovebox::gateway

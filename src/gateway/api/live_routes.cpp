#include "forwarding.hpp"
#include "glovebox/gateway/api/takeover_links.hpp"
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
  std::optional<event::Question> link_for;  // if it came by a link, and not with a key
  std::stop_source ended;
  bool wants_frame = true;

  [[nodiscard]] bool is_spent() const {
    const Question* waiting = actor->machine() != nullptr ? actor->machine()->question() : nullptr;
    return link_for && (waiting == nullptr || waiting->shown.question_id != link_for->question_id);
  }
  [[nodiscard]] Json status() const {
    Json status = actor->live_view().status();
    if (link_for) status["question"] = link_for->text;
    return status;
  }
};

// Sends only the latest frame and status, so that nothing queues up for a slow watcher.
Task<> show(std::shared_ptr<Watcher> watcher) {
  const OnExit over([watcher] { watcher->ended.request_stop(); });
  LiveView& view = watcher->actor->live_view();
  Json shown_status;
  std::uint64_t shown_frame = 0;
  Deadline status_due = Clock::now();
  while (!watcher->ended.stop_requested() && !watcher->actor->why_closed() && !watcher->is_spent()) {
    if (Json status = watcher->status(); status != shown_status || Clock::now() >= status_due) {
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
  if (watcher.is_spent()) {
    watcher.ended.request_stop();
    return;
  }
  if (watcher.link_for && !member(message, "paths").empty())
    throw Error(ErrorCode::kNotGranted, "A link does not reach the session's files. Choose one of your own.");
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

Task<Watcher> admit_by_key(Call& call, Sessions& sessions, net::WebSocket socket) {
  const SessionRecord session = co_await find_session(call, sessions);
  if (session.settings.get<SessionSettings>().is_in_tab())
    throw Error(ErrorCode::kConflict,
                "This session works in a user's own tab, which the gateway cannot show.");
  call.caller.require(Grant::kSandbox);
  const auto actor = co_await sessions.actor_for(session);
  co_return Watcher{socket, actor};
}

// Only the owner can check a link, so this claims nothing.
Task<std::string> locate_for_link(Call& call) {
  const Membership& members = call.cluster.members;
  const std::string owner = co_await members.store().owner_of(call.path_values.at(0));
  co_return owner == members.own_id() ? "" : owner;
}

// Its holder stands in for the caller whose turn asked.
Watcher admit_by_link(Call& call, const Sessions& sessions, const TakeoverLinks& links, net::WebSocket socket,
                      const std::string& token) {
  const auto actor = sessions.find_asking(call.path_values.at(0));
  const Question* question = actor ? actor->machine()->question() : nullptr;
  if (question == nullptr || !question->wants_takeover() ||
      !secrets_equal(token, links.token_for(question->shown.question_id)))
    throw Error(ErrorCode::kUnauthenticated,
                "This link no longer works: its question was answered, or it expired.");
  call.caller = actor->machine()->turn()->request().caller;
  call.session_id = actor->session().session_id;
  return {std::move(socket), actor, question->shown};
}

Task<> serve_watcher(Call& call, Sessions& sessions, const TakeoverLinks& links, net::WebSocket socket,
                     Json hello) {
  if (member(hello, "type") != "hello")
    throw invalid_request(R"(The first message must be {"type": "hello", "key"}.)");
  const std::string key = string_member(hello, "key");
  const bool has_link = TakeoverLinks::is_token(key);
  if (!has_link) call.sign_in(key, {});
  const Locate locate =
      has_link ? Locate([&call] { return locate_for_link(call); }) : locate_session(call, sessions);
  const bool is_forwarded = co_await forward_socket(call, sessions, locate, socket, hello);
  if (is_forwarded) co_return;
  std::shared_ptr<Watcher> watcher;
  if (has_link) {
    watcher = std::make_shared<Watcher>(admit_by_link(call, sessions, links, socket, key));
  } else {
    Watcher admitted = co_await admit_by_key(call, sessions, socket);
    watcher = std::make_shared<Watcher>(std::move(admitted));
  }
  call.count_as_stream();
  socket.limit_messages(kMaxInputBytes);

  const std::shared_ptr<void> watching = watcher->actor->live_view().watch();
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

Task<> watch_session(Call& call, Sessions& sessions, const TakeoverLinks& links) {
  return serve_socket(call, [&](net::WebSocket socket, Json hello) {
    return serve_watcher(call, sessions, links, std::move(socket), std::move(hello));
  });
}

}  // namespace

Routes live_routes(Sessions& sessions, const TakeoverLinks& links) {
  return {
      {"GET", "/api/sessions/{session_id}/live", given(watch_session, sessions, links), {}, {}, false},
  };
}

}  // namespace glovebox::gateway

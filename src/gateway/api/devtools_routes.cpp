#include "forwarding.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/tickets.hpp"
#include "session_calls.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::int64_t kTicketLifeMs = std::int64_t{5} * 60 * 1000;
constexpr auto kSavePeriod = std::chrono::seconds(5);
constexpr auto kLongestClientSilence = std::chrono::hours(1);

// An address ends up in logs and histories, so it may hold only what soon expires.
void sign_in_client(Call& call) {
  const std::string key = call.exchange.request().bearer("Authorization");
  const std::string token = call.query["token"];
  if (!key.empty() || token.empty()) return call.sign_in(key, {Grant::kCdp});
  call.sign_in_by_address(token, call.path_values.at(0), {Grant::kCdp});
}

Task<> pass_commands(net::WebSocket client, net::WebSocket browser, std::shared_ptr<Deadline> last_command) {
  for (;;) {
    auto text = co_await client.read();
    if (!text) break;
    *last_command = Clock::now();
    browser.send(std::move(*text));
    co_await browser.flush(kNever);
  }
  browser.close();
}

Task<> save_while_in_use(std::weak_ptr<SessionActor> session, std::shared_ptr<Deadline> last_command,
                         std::stop_source ended) {
  for (;;) {
    const bool goes_on = co_await sleep_for(kSavePeriod, ended.get_token());
    const auto actor = session.lock();
    const Duration silence = Clock::now() - *last_command;
    if (!goes_on || !actor || silence > kLongestClientSilence) break;
    if (silence < 2 * kSavePeriod) actor->notify(&SessionMachine::save_for_attached);
  }
  ended.request_stop();
}

Task<> attach_client(Call& call, Sessions& sessions) {
  sign_in_client(call);
  const SessionRecord session = co_await find_session(call, sessions);
  if (!equals_ignoring_case(call.exchange.request().headers.get("Upgrade"), "websocket"))
    throw invalid_request("This route is a WebSocket. Give the client its address with ws:// or wss://.");
  const bool is_forwarded = co_await forward_upgrade(call, sessions, locate_session(call, sessions));
  if (is_forwarded) co_return;
  call.count_as_stream();
  const auto actor = co_await sessions.actor_for(session);
  if (!session.settings.get<SessionSettings>().is_in_tab()) call.caller.require(Grant::kSandbox);
  sessions.refuse_if_full(call.caller, *actor);
  const SessionActor::Attachment attachment = co_await actor->attach(call.caller);
  const net::WebSocket browser =
      co_await net::WebSocket::accept(attachment.call_back.socket, attachment.call_back.request);
  const net::WebSocket client =
      co_await net::WebSocket::accept(call.exchange.take_over().first, call.exchange.request());

  std::stop_source ended;
  const OnExit left([&ended] { ended.request_stop(); });
  const std::stop_callback hang_up(ended.get_token(), [client, browser] {
    client.close();
    browser.close();
  });
  const std::stop_callback at_end(attachment.ended, [&ended] { ended.request_stop(); });
  const auto last_command = std::make_shared<Deadline>(Clock::now());
  const Executor executor = call.exchange.executor();
  spawn(executor, stop_when_invalid(call.caller, ended));
  spawn(executor, save_while_in_use(actor, last_command, ended));
  spawn(executor, pass_commands(client, browser, last_command));
  co_await pass_messages(browser, client);
}

Task<> make_attach_url(Call& call, const ServerConfig& server, Sessions& sessions, const Sealer& sealer) {
  const SessionRecord session = co_await find_session(call, sessions);
  const std::int64_t expires_ms = std::min(now_ms() + kTicketLifeMs, call.caller.valid_until_ms());
  const std::string url = call.public_link(server, "/api/sessions/" + session.session_id + "/cdp");
  Json answer = {{"url", "ws" + url.substr(4) +
                             "?token=" + seal_ticket(call.caller, session.session_id, expires_ms, sealer)},
                 {"expires_at", to_rfc3339(expires_ms)}};
  co_await call.reply(200, std::move(answer));
}

}  // namespace

Routes devtools_routes(const ServerConfig& server, Sessions& sessions, const Sealer& sealer) {
  return {
      {"GET", "/api/sessions/{session_id}/cdp", given(attach_client, sessions), {}, {"token"}, false},
      {"POST",
       "/api/sessions/{session_id}/cdp",
       given(make_attach_url, server, sessions, sealer),
       {Grant::kCdp}},
  };
}

}  // namespace glovebox::gateway

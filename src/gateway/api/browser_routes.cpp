#include <fmt/format.h>

#include "forwarding.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/session/sessions.hpp"
#include "socket_call.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kBrowserProtocol = 1;

void vet_hello(const Json& hello) {
  if (member(hello, "type") != "hello" || string_member(hello, "installation_id").empty())
    throw invalid_request(
        R"(The first message must be {"type": "hello", "protocol", "key", "installation_id"}.)");
  if (member(hello, "protocol") != kBrowserProtocol) {
    throw invalid_request(fmt::format(
        "This gateway speaks protocol {}. Use an extension of the gateway's version.", kBrowserProtocol));
  }
}

// The id is a keyed digest, so it survives a restart unstored, and no caller can choose another's.
std::string browser_id_for(const CallerId& caller, const Sealer& sealer, const Json& hello) {
  const Json identity = {"browser", caller.key_id, caller.subject, string_member(hello, "installation_id")};
  return "brw_" + to_hex(sealer.digest(to_text(identity)).substr(0, 12));
}

Task<> serve_browser(Call& call, const Sealer& sealer, Sessions& sessions, net::WebSocket socket,
                     Json hello) {
  vet_hello(hello);
  call.sign_in(string_member(hello, "key"), {Grant::kTab});
  call.count_as_stream();
  const Executor executor = call.exchange.executor();
  std::stop_source invalid;
  const OnExit left([&invalid] { invalid.request_stop(); });
  const std::stop_callback hang_up(invalid.get_token(), [socket] { socket.close(); });
  spawn(executor, stop_when_invalid(call.caller, invalid));

  const std::string browser_id = browser_id_for(call.caller.id(), sealer, hello);
  const Locate locate = [&] { return sessions.home_of_browser(browser_id); };
  const bool is_forwarded = co_await forward_socket(call, sessions, locate, socket, hello);
  if (is_forwarded) co_return;
  const auto browser = sessions.browsers().find_or_make(browser_id, executor, browser_id);
  co_await browser->serve(socket, call.caller.id(), clip(string_member(hello, "name"), 100));
}

Task<> list_browsers(Call& call, Sessions& sessions) {
  const std::vector<Json> connected = co_await sessions.connected_browsers(call.caller.id());
  Json items = Json::array();
  for (const Json& browser : connected) {
    if (std::ssize(items) > call.page_size()) break;
    if (string_member(browser, "browser_id") > call.query["cursor"]) items.push_back(browser);
  }
  const auto id_at = [items](std::size_t index) { return string_member(items[index], "browser_id"); };
  Json page = page_of(items, call.page_size(), id_at);
  co_await call.reply(200, std::move(page));
}

Task<> connect_browser(Call& call, const Sealer& sealer, Sessions& sessions) {
  return serve_socket(call, [&](net::WebSocket socket, Json hello) {
    return serve_browser(call, sealer, sessions, std::move(socket), std::move(hello));
  });
}

}  // namespace

Routes browser_routes(const Sealer& sealer, Sessions& sessions) {
  return {
      {"GET", "/api/browsers", given(list_browsers, sessions), {Grant::kTab}, {"limit", "cursor"}},
      {"GET", "/api/browsers/connect", given(connect_browser, sealer, sessions), {}, {}, false},
  };
}

}  // namespace glovebox::gateway

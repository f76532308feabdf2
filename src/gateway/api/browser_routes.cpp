#include <fmt/format.h>

#include "glovebox/base/text.hpp"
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

// Nothing is stored, and no other caller can take it.
std::string browser_id_for(const Call& call, const Json& hello) {
  const CallerId caller = call.caller.id();
  const Json identity = {"browser", caller.key_id, caller.subject, string_member(hello, "installation_id")};
  return "brw_" + to_hex(call.services.sealer.digest(to_text(identity)).substr(0, 12));
}

Task<> serve_browser(Call& call, net::WebSocket socket, Json hello) {
  vet_hello(hello);
  call.sign_in(string_member(hello, "key"), {Grant::kTab});
  call.count_as_stream();
  const Executor executor = call.exchange.executor();
  std::stop_source invalid;
  const OnExit left([&invalid] { invalid.request_stop(); });
  const std::stop_callback hang_up(invalid.get_token(), [socket] { socket.close(); });
  spawn(executor, stop_when_invalid(call.caller, invalid));

  const std::string browser_id = browser_id_for(call, hello);
  const auto browser = call.services.sessions.browsers().find_or_make(browser_id, executor, browser_id);
  co_await browser->serve(socket, call.caller.id(), clip(string_member(hello, "name"), 100));
}

}  // namespace

Task<> list_browsers(Call& call) {
  Json items = Json::array();
  for (const auto& browser : call.services.sessions.browsers().all()) {
    if (std::ssize(items) > call.page_size()) break;
    if (browser->is_seen_by(call.caller.id()) && browser->id() > call.query["cursor"])
      items.push_back(browser->describe());
  }
  const auto id_at = [items](std::size_t index) { return string_member(items[index], "browser_id"); };
  return call.reply(200, page_of(items, call.page_size(), id_at));
}

Task<> connect_browser(Call& call) {
  return serve_socket(call, serve_browser);
}

}  // namespace glovebox::gateway

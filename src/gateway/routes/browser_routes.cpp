#include <fmt/format.h>

#include "call.hpp"
#include "glovebox/common/text.hpp"

namespace glovebox::gateway {
namespace {

constexpr int kBrowserProtocol = 1;
constexpr std::size_t kMaxHelloBytes = 8192;
constexpr auto kHelloLimit = std::chrono::seconds(10);

Task<Json> read_hello(const Call& call, net::WebSocket socket) {
  Timer limit(call.exchange.executor());
  limit.set(after(kHelloLimit), [socket] { socket.close(); });
  socket.limit_messages(kMaxHelloBytes);
  const auto text = co_await socket.read();
  if (!text) throw Error("io_error", "No hello came.");
  socket.limit_messages(net::WebSocket::kMaxMessageBytes);
  Json hello = parse_json(*text);
  if (member(hello, "type") != "hello" || string_member(hello, "installation_id").empty())
    throw invalid_request(
        R"(The first message must be {"type": "hello", "protocol", "key", "installation_id"}.)");
  if (member(hello, "protocol") != kBrowserProtocol) {
    throw invalid_request(fmt::format(
        "This gateway speaks protocol {}. Use an extension of the gateway's version.", kBrowserProtocol));
  }
  co_return hello;
}

// Nothing is stored, and no other caller can take it.
std::string browser_id_for(const Call& call, const Json& hello) {
  const CallerId caller = call.caller.id();
  const Json identity = {"browser", caller.key_id, caller.subject, string_member(hello, "installation_id")};
  return "brw_" + to_hex(call.services.store.sealer().digest(to_text(identity)).substr(0, 12));
}

Task<> serve_browser(Call& call, net::WebSocket socket) {
  const Json hello = co_await read_hello(call, socket);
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
  const net::HttpHead& request = call.exchange.request();
  if (!equals_ignoring_case(request.headers.get("Upgrade"), "websocket"))
    throw invalid_request("This route is a WebSocket. A proxy in front must pass on the Upgrade header.");
  const net::Socket connection = call.exchange.take_over().first;
  const net::WebSocket socket = co_await net::WebSocket::accept(connection, request);
  std::exception_ptr refusal;
  try {
    co_await serve_browser(call, socket);
    co_return;
  } catch (const Error& problem) {
    socket.send(to_text({{"type", "refused"}, {"code", problem.code()}, {"message", problem.message()}}));
    refusal = std::current_exception();
  }
  co_await socket.flush(after(seconds(2)));
  std::rethrow_exception(refusal);
}

}  // namespace glovebox::gateway

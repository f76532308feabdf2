#include "egress_proxy.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "embedded/kDemoPage.hpp"
#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/net/proxying.hpp"
#include "glovebox/gateway/door/egress_rules.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kConnectLimit = std::chrono::seconds(15);
constexpr auto kConnectLimitWithMoreToTry = std::chrono::seconds(3);
constexpr std::size_t kMaxAddressesTried = 6;

Error unreachable(const HostPort& server, const Error& cause) {
  return {"io_error", fmt::format("{} could not be reached: {}.", server.text(), cause.what())};
}

net::HttpResponse demo_response(std::string_view url) {
  const std::string target = split_url(url).target;
  if (target != "/" && !target.starts_with("/?"))
    return {.status = 404, .body = "The sample form is at /.\n"};
  net::HttpResponse response{.body = std::string(embedded::kDemoPage)};
  response.headers.add("Content-Type", "text/html; charset=utf-8");
  return response;
}

// The addresses of the server that the rules allow. Throws the refusal if there are none.
Task<std::vector<std::string>> allowed_addresses(const HostPort& server, const EgressConfig& config,
                                                 const EgressRules& rules) {
  if (const auto refusal = rules.refuse_name(server)) throw Error("not_granted", *refusal);
  const bool is_localhost = means_localhost(server.host);
  const std::string name = is_localhost ? config.localhost : server.host;
  std::vector<std::string> addresses;
  try {
    addresses = co_await net::resolve(name);
  } catch (const Error& cause) {
    throw unreachable(server, cause);
  }
  // A rule for 127.0.0.1 covers localhost, wherever that leads.
  const auto loopback = IpAddress::parse("127.0.0.1").value_or(IpAddress());
  if (is_localhost && !rules.refuse_address(server, loopback)) co_return addresses;

  std::optional<std::string> refusal;
  std::erase_if(addresses, [&](const std::string& text) {
    const auto reason = rules.refuse_address(server, IpAddress::parse(text).value_or(IpAddress()));
    if (reason) refusal = reason;
    return reason.has_value();
  });
  if (addresses.empty()) throw Error("not_granted", refusal.value_or(server.text() + " has no address."));
  co_return addresses;
}

Task<net::Socket> connect_to_any(const HostPort& server, std::vector<std::string> addresses) {
  addresses.resize(std::min(addresses.size(), kMaxAddressesTried));
  for (std::size_t index = 0;; ++index) {
    const bool is_last = index + 1 == addresses.size();
    const HostPort address{addresses[index], server.port};
    const Deadline deadline = after(is_last ? kConnectLimit : kConnectLimitWithMoreToTry);
    try {
      co_return co_await net::connect_tcp(address, deadline);
    } catch (const Error& cause) {
      if (is_last) throw unreachable(server, cause);
    }
  }
}

Task<> relay(net::HttpExchange& exchange, net::Socket upstream) {
  net::HttpHead request = exchange.request();
  if (request.method == "CONNECT") {
    co_await net::relay_tunnel(exchange, upstream);
    co_return;
  }
  const UrlParts url = split_url(request.target);
  const std::string authority = url.server.text();
  request.target = url.target;
  request.headers.erase("Proxy-Authorization");
  request.headers.set("Host", url.server.port == 80 ? authority.substr(0, authority.rfind(':')) : authority);
  const net::ResponseFilter unmark = [](net::HttpHead& response) {
    response.headers.erase(door::kRefusalHeader);  // a site must not speak as the gateway
    return true;
  };
  co_await net::relay_request(exchange, upstream, std::move(request), unmark);
}

}  // namespace

Task<> serve_egress(net::HttpExchange& exchange, const EgressConfig& config,
                    std::shared_ptr<DoorTenant> tenant) {
  const HostPort server = net::proxy_destination(exchange.request());
  const EgressRules rules(config, tenant->allowed_domains());
  const std::string session_id = tenant->session().session_id;
  tenant.reset();  // a long download must not keep the session in memory

  if (server.host == kDemoHost && exchange.request().method != "CONNECT") {
    net::HttpResponse page = demo_response(exchange.request().target);
    page.headers.set("Connection", "close");
    co_await exchange.respond(std::move(page));
    co_return;
  }
  std::optional<net::Socket> upstream;
  net::HttpResponse refusal;
  try {
    std::vector<std::string> addresses = co_await allowed_addresses(server, config, rules);
    upstream = co_await connect_to_any(server, std::move(addresses));
  } catch (const Error& problem) {
    const bool blocked = problem.code() == "not_granted";
    spdlog::log(blocked ? spdlog::level::info : spdlog::level::debug, "egress session_id={} {}", session_id,
                problem.what());
    refusal.status = blocked ? 403 : 502;
    refusal.headers.add(door::kRefusalHeader, problem.message());
  }
  if (upstream) {
    co_await relay(exchange, *upstream);
  } else {
    co_await exchange.respond(std::move(refusal));
  }
}

}  // namespace glovebox::gateway

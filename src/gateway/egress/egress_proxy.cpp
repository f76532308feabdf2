#include "glovebox/gateway/egress/egress_proxy.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include "embedded/kDemoPage.hpp"
#include "embedded/kDemoShop.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "glovebox/gateway/egress/egress_rules.hpp"
#include "glovebox/net/proxying.hpp"
#include "glovebox/net/resolver.hpp"
#include "glovebox/protocol/door.hpp"

namespace glovebox::gateway {
namespace {

constexpr auto kLookUpLimit = std::chrono::seconds(10);
constexpr auto kConnectLimit = std::chrono::seconds(15);
constexpr auto kConnectLimitWithMoreToTry = std::chrono::seconds(3);
constexpr std::size_t kMaxAddressesTried = 6;

Error unreachable(const HostPort& server, const Error& cause) {
  return {ErrorCode::kIoError, fmt::format("{} could not be reached: {}.", server.text(), cause.what())};
}

net::HttpResponse demo_response(std::string_view url) {
  const std::string target = split_url(url).target;
  const std::string path = target.substr(0, target.find('?'));
  if (path != "/" && path != "/shop")
    return {.status = 404, .body = "The sample form is at /, and the sample shop at /shop.\n"};
  net::HttpResponse response{.body = std::string(path == "/" ? embedded::kDemoPage : embedded::kDemoShop)};
  response.headers.add("Content-Type", "text/html; charset=utf-8");
  return response;
}

// How a server is reached: at one of its addresses, or through a proxy.
struct Path {
  std::vector<std::string> addresses;
  std::optional<UpstreamProxy> proxy;
};

// Throws the refusal if the rules allow no path.
Task<Path> find_path(const HostPort& server, const EgressConfig& config, const EgressRules& rules,
                     const Outbound& outbound, const std::string& chosen_proxy) {
  if (const auto refusal = rules.refuse_name(server)) throw Error(ErrorCode::kNotGranted, *refusal);
  const bool is_localhost = means_localhost(server.host);
  const std::string name = is_localhost ? config.localhost : server.host;
  Path path;
  try {
    path.addresses = co_await net::resolve(name, after(kLookUpLimit));
  } catch (const Error& cause) {
    path.proxy = outbound.proxy_for(chosen_proxy, server, std::nullopt);
    if (!path.proxy) throw unreachable(server, cause);
    if (const auto refusal = rules.refuse_unresolved(server)) throw Error(ErrorCode::kNotGranted, *refusal);
    co_return path;
  }
  // A rule for 127.0.0.1 covers localhost, wherever that leads.
  const auto loopback = IpAddress::parse("127.0.0.1").value_or(IpAddress());
  if (is_localhost && !rules.refuse_address(server, loopback)) {
    path.proxy = outbound.proxy_for(chosen_proxy, server, loopback);
    co_return path;
  }
  std::optional<std::string> refusal;
  std::erase_if(path.addresses, [&](const std::string& text) {
    const auto reason = rules.refuse_address(server, IpAddress::parse(text).value_or(IpAddress()));
    if (reason) refusal = reason;
    return reason.has_value();
  });
  if (!path.addresses.empty())
    path.proxy = outbound.proxy_for(chosen_proxy, server, IpAddress::parse(path.addresses.front()));
  // A proxy picks the address itself, so all must be allowed.
  if (path.addresses.empty() || (path.proxy && refusal))
    throw Error(ErrorCode::kNotGranted, refusal.value_or(server.text() + " has no address."));
  co_return path;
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

Task<net::Socket> connect_along(const HostPort& server, Path path) {
  if (!path.proxy) co_return co_await connect_to_any(server, std::move(path.addresses));
  const HostPort proxy = path.proxy->address;
  const std::string setting = path.proxy->setting();
  try {
    std::vector<std::string> addresses = co_await net::resolve(proxy.host, after(kLookUpLimit));
    co_return co_await connect_to_any(proxy, std::move(addresses));
  } catch (const Error& cause) {
    spdlog::warn("{}: {}", setting, cause.what());
    throw unreachable(server, Error(ErrorCode::kIoError, "the gateway's " + setting + " did not answer"));
  }
}

// Rewrites the target and Host to the server that was checked, so that the two cannot name another.
net::HttpHead upstream_request(net::HttpHead request, const HostPort& server, bool for_proxy) {
  const std::string authority = server.text();
  if (request.method == "CONNECT") {
    request = {.method = "CONNECT", .target = authority};
    request.headers.set("Host", authority);
    return request;
  }
  const std::string host = server.port == 80 ? authority.substr(0, authority.rfind(':')) : authority;
  request.target = (for_proxy ? "http://" + host : "") + split_url(request.target).target;
  request.headers.erase("Proxy-Authorization");
  request.headers.set("Host", host);
  return request;
}

bool drop_refusal_header(net::HttpHead& response) {
  response.headers.erase(door::kRefusalHeader);  // or a site could forge the gateway's refusal
  return true;
}

Task<> relay_directly(net::HttpExchange& exchange, const HostPort& server, net::Socket upstream) {
  if (exchange.request().method == "CONNECT") return net::relay_tunnel(exchange, upstream);
  return net::relay_request(exchange, upstream, upstream_request(exchange.request(), server, false),
                            drop_refusal_header);
}

// Some proxies answer 401 to a wrong password, and 407 only to a missing one.
Error refused_by_proxy(const HostPort& server, const UpstreamProxy& proxy, int status) {
  std::string cause = fmt::format("the gateway's {} answered {}", proxy.setting(), status);
  if (status == 407 || status == 401) cause += ". Check the secret " + proxy_secret_name(proxy.name);
  return unreachable(server, Error(ErrorCode::kIoError, cause));
}

// The sandbox sends nothing until the tunnel is open, as the proxy would read that as another request.
Task<> relay_through_proxy(net::HttpExchange& exchange, const HostPort& server, net::Socket socket,
                           const UpstreamProxy& proxy) {
  net::HttpHead request = upstream_request(exchange.request(), server, true);
  proxy.sign(request.headers);
  if (request.method != "CONNECT") {
    const net::ResponseFilter filter = [&server, &proxy](net::HttpHead& response) {
      drop_refusal_header(response);
      if (response.status == 407)
        response.headers.add(door::kRefusalHeader, refused_by_proxy(server, proxy, 407).message());
      return true;
    };
    co_await net::relay_lone_request(exchange, socket, std::move(request), filter);
    co_return;
  }
  const std::string bytes = net::request_text(request);
  co_await socket.write(bytes, after(kConnectLimit));
  net::HttpReader reader(socket);
  const net::HttpHead answer = co_await reader.read_response(after(2 * kConnectLimit));
  if (answer.status != 200) throw refused_by_proxy(server, proxy, answer.status);
  co_await net::relay_tunnel(exchange, socket);
}

}  // namespace

Task<std::vector<net::HttpCall>> route_under_rules(net::HttpCall call, const EgressConfig& config,
                                                   EgressPolicy policy, const Outbound& outbound) {
  const HostPort server = split_url(call.url).server;
  const EgressRules rules(config, policy);
  const Path path = co_await find_path(server, config, rules, outbound, policy.proxy);
  outbound.route(call);
  call.proxy = path.proxy ? path.proxy->address.text() : "";
  call.proxy_credentials = path.proxy ? path.proxy->credentials : "";
  std::vector<net::HttpCall> ways(path.proxy ? 1 : std::min(path.addresses.size(), kMaxAddressesTried), call);
  for (std::size_t at = 0; !path.proxy && at < ways.size(); ++at)
    ways[at].address = HostPort{path.addresses[at], server.port}.text();
  co_return ways;
}

Task<> serve_egress(net::HttpExchange& exchange, const EgressConfig& config, const Outbound& outbound,
                    std::shared_ptr<EgressSession> session, bool is_browser) {
  const HostPort server = net::proxy_destination(exchange.request());
  if (server.host == kDemoHost && exchange.request().method != "CONNECT") {
    net::HttpResponse page = demo_response(exchange.request().target);
    page.headers.set("Connection", "close");
    co_await exchange.respond(std::move(page));
    co_return;
  }
  const EgressPolicy policy = session->egress_policy();
  const EgressRules rules(config, policy);
  const std::stop_token rules_changed = session->egress_changes();
  // A long download must not keep the session in memory.
  const std::weak_ptr<EgressSession> weak_session = std::exchange(session, nullptr);

  Error failure(ErrorCode::kIoError, "");
  try {
    const Path path = co_await find_path(server, config, rules, outbound, policy.proxy);
    const net::Socket upstream = co_await connect_along(server, path);
    const std::stop_callback cut(rules_changed, [&upstream] { upstream.close(); });
    upstream.write_only_while([weak_session] {
      const auto sender = weak_session.lock();
      return sender && sender->may_act();
    });
    if (path.proxy) {
      co_await relay_through_proxy(exchange, server, upstream, *path.proxy);
    } else {
      co_await relay_directly(exchange, server, upstream);
    }
    co_return;
  } catch (const Error& problem) {
    if (exchange.status() != 0) throw;
    failure = problem;
  }
  std::optional<CallBack> own;
  if (const auto owner = weak_session.lock();
      owner && is_browser && (means_localhost(server.host) || server.host == "::1"))
    own = co_await owner->connect_to_own_server(server.port);
  if (own) {
    co_await relay_directly(exchange, server, own->socket);
    co_return;
  }
  const bool blocked = failure.code() == ErrorCode::kNotGranted;
  if (const auto reporter = weak_session.lock(); reporter && blocked)
    reporter->report_blocked_host(failure.message());
  net::HttpResponse refusal{.status = blocked ? 403 : 502};
  refusal.headers.add(door::kRefusalHeader, failure.message());
  co_await exchange.respond(std::move(refusal));
}

}  // namespace glovebox::gateway

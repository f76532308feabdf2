#include "glovebox/gateway/api/router.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "cors.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/access/client_address.hpp"
#include "glovebox/gateway/console/console.hpp"
#include "glovebox/gateway/telemetry/metrics.hpp"
#include "route_table.hpp"

namespace glovebox::gateway {
namespace {

constexpr std::string_view kConsoleRoute = "console";

// Each call shares in owning this, so a route's handler outlives the calls that it serves.
struct Router {
  const ServerConfig& server;
  Gatekeeper& gatekeeper;
  Audit& audit;
  Cluster& cluster;
  Routes routes;
};

int status_for(ErrorCode code) {
  using enum ErrorCode;
  static const std::map<ErrorCode, int> statuses = {
      {kInvalidRequest, 400},   {kUnauthenticated, 401}, {kNotGranted, 403}, {kNotFound, 404},
      {kMethodNotAllowed, 405}, {kTimeout, 408},         {kConflict, 409},   {kTooLarge, 413},
      {kRateLimited, 429},      {kQuotaExceeded, 429},   {kNoCapacity, 503}, {kSandboxUnavailable, 503},
      {kStorageFailed, 503},    {kSessionMoved, 503}};
  const auto found = statuses.find(code);
  return found == statuses.end() ? 500 : found->second;
}

void add_standard_headers(net::Headers& headers, const std::string& request_id) {
  headers.add("X-Request-Id", request_id);
  headers.add("Cache-Control", "no-store");
  headers.add("X-Content-Type-Options", "nosniff");
  headers.add("Content-Security-Policy", "default-src 'none'; frame-ancestors 'none'; sandbox");
  headers.add("X-Frame-Options", "DENY");
  headers.add("Referrer-Policy", "no-referrer");
}

net::HttpResponse error_response(const Error& error, const std::string& request_id) {
  const int status = status_for(error.code());
  const Json details = {{"code", error.code()}, {"message", error.message()}, {"request_id", request_id}};
  auto response = net::HttpResponse::json(status, {{"error", details}});
  if (status == 401) response.headers.add("WWW-Authenticate", "Bearer");
  if (status == 429 || status == 413 || error.code() == ErrorCode::kNoCapacity)
    metrics::kLimitsHit.add({{"code", std::string(error.code_name())}});
  if (status == 429 || status == 503)
    response.headers.add(
        "Retry-After",
        fmt::format("{:.0f}", error.retry_after_s() > 0 ? std::ceil(error.retry_after_s()) : 5));
  return response;
}

void audit_refusal(Audit& audit, const Call& call, const Error& refusal) {
  static const std::map<int, const char*> kinds = {
      {401, audit_kind::kSignInFailed}, {403, audit_kind::kRefused}, {429, audit_kind::kLimitHit}};
  const auto kind = kinds.find(status_for(refusal.code()));
  if (kind != kinds.end())
    audit.record(call.audit_entry(
        kind->second,
        fmt::format("{}: {}", call.route_name.empty() ? "A request" : call.route_name, refusal.what())));
}

// A client may put a key or a token where an id belongs.
std::string loggable_path(std::string_view path) {
  const std::size_t secret = std::min(path.find("gbx_"), path.find("eyJ"));
  return std::string(path.substr(0, secret)) + (secret == std::string_view::npos ? "" : "[key]");
}

// The base path is optional: a proxy may have taken it off, and a health check need not know it.
std::string_view without_base_path(std::string_view path, const std::string& base_path) {
  const bool has_it = path.starts_with(base_path) && (path == base_path || path[base_path.size()] == '/');
  return has_it ? path.substr(base_path.size()) : path;
}

std::optional<net::HttpResponse> console_answer(Call& call, const ServerConfig& server) {
  const std::string& method = call.exchange.request().method;
  if (method != "GET" && method != "HEAD") return std::nullopt;
  if (!call.path.empty()) return console_file(call.path);
  // The page's links are relative, and so need the slash.
  call.set_location(server.link_to("/"));
  return net::HttpResponse{.status = 308};
}

Task<> dispatch_call(const Router& router, Call& call) {
  if (apply_cors(call, router.server)) return call.reply_with_nothing();
  if (auto answer = console_answer(call, router.server)) {
    call.route_name = kConsoleRoute;
    return call.exchange.respond(std::move(*answer));
  }
  const Route& route = find_route(call, router.routes);
  call.route_name = fmt::format("{} {}", route.method, route.pattern);
  if (route.needs_key) call.sign_in(call.exchange.request().bearer("Authorization"), route.grants);
  read_target(call, route);
  return route.handle(call);
}

void log_call(const Call& call, Deadline began) {
  const net::HttpHead& request = call.exchange.request();
  const Duration duration = Clock::now() - began;
  const int status = call.exchange.status();
  const std::string route = call.route_name.empty() ? "none" : call.route_name;
  metrics::kRequests.add({{"route", route}, {"status", std::to_string(status)}});
  metrics::kRequestTime.observe(duration, {{"route", route}});

  const bool is_routine = call.path == "/healthz" || call.path == "/readyz" || route == kConsoleRoute ||
                          (call.path == "/metrics" && status == 200);
  const std::string method = clip(request.method, 16);
  const std::string path = loggable_path(request.path());
  log_event(
      is_routine ? spdlog::level::debug : spdlog::level::info,
      fmt::format("{} {} {} {:.1f}ms", method, quote(path), status, to_seconds(duration) * 1000),
      {{"request_id", call.request_id},
       {"key_id", call.caller.key->key_id},
       {"subject", call.caller.subject},
       {"session_id", call.session_id},
       {"turn_id", call.turn_id},
       {"trace_id", call.trace.trace_id},
       {"parent_id", call.trace.parent_id}},
      {{"method", method}, {"path", path}, {"status", status}, {"duration_s", logged_seconds(duration)}});
}

// Gives the answer, which leaves the cause out, as that may name the gateway's paths and peers.
net::HttpResponse log_failure(const Call& call, const std::exception& cause) {
  log_event(spdlog::level::err, fmt::format("a request failed: {}", cause.what()),
            {{"request_id", call.request_id}, {"trace_id", call.trace.trace_id}});
  const Error hidden(ErrorCode::kInternal,
                     "The gateway failed. Its log has the cause, under this request_id.");
  return error_response(hidden, call.request_id);
}

Task<> serve_call(std::shared_ptr<const Router> router, net::HttpExchange& exchange) {
  const Deadline began = Clock::now();
  Call call(exchange, router->gatekeeper, router->cluster);
  call.request_id = new_id("req");
  call.path = without_base_path(exchange.request().path(), router->server.base_path);
  call.trace = parse_traceparent(exchange.request().headers.get("traceparent"));
  const auto forwarded_for = router->cluster.peers.forwarded_for(exchange.request().headers);
  call.is_forwarded = forwarded_for.has_value();
  call.address = forwarded_for.value_or(
      client_address(exchange.peer_address(), exchange.request().headers, router->server.trusted_proxies));
  const OnExit logged([&] { log_call(call, began); });
  add_standard_headers(exchange.extra_headers(), call.request_id);
  net::HttpResponse response;
  try {
    const std::string credential = exchange.request().bearer("Authorization");
    if (router->gatekeeper.company().is_concerned_with(credential))
      co_await router->gatekeeper.company().prepare_for(credential);
    co_await dispatch_call(*router, call);
    co_return;
  } catch (const Error& problem) {
    if (exchange.status() == 0 || exchange.status() == 101) audit_refusal(router->audit, call, problem);
    // With the connection broken or the answer begun, no error can be sent.
    if (exchange.status() != 0 || exchange.is_broken()) co_return;
    response = problem.code() == ErrorCode::kIoError ? log_failure(call, problem)
                                                     : error_response(problem, call.request_id);
    if (response.status == 401 && router->gatekeeper.company().is_set()) {
      const std::string link =
          call.public_link(router->server, call.path == "/mcp" ? "/.well-known/oauth-protected-resource/mcp"
                                                               : "/.well-known/oauth-protected-resource");
      response.headers.set("WWW-Authenticate", "Bearer resource_metadata=" + to_text(link));
    }
  } catch (const std::exception& surprise) {
    response = log_failure(call, surprise);
    if (exchange.status() != 0) co_return;
  }
  co_await exchange.respond(std::move(response));
}

net::HttpResponse refuse_call(const Error& cause) {
  const std::string request_id = new_id("req");
  net::HttpResponse response = error_response(cause, request_id);
  add_standard_headers(response.headers, request_id);
  metrics::kRequests.add({{"route", "none"}, {"status", std::to_string(response.status)}});
  log_event(spdlog::level::info, fmt::format("refused {}: {}", response.status, cause.what()),
            {{"request_id", request_id}});
  return response;
}

}  // namespace

net::HttpService make_api(const ServerConfig& server, Gatekeeper& gatekeeper, Audit& audit, Cluster& cluster,
                          Routes routes) {
  const auto router =
      std::make_shared<const Router>(Router{server, gatekeeper, audit, cluster, std::move(routes)});
  return {.handle =
              [router](net::HttpExchange& exchange) {
                Peers& peers = router->cluster.peers;
                return peers.is_for_peers(exchange.request()) ? peers.serve(exchange)
                                                              : serve_call(router, exchange);
              },
          .refuse = refuse_call,
          .max_connections = static_cast<std::size_t>(server.max_connections)};
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/routes/router.hpp"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <cmath>

#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"
#include "route_table.hpp"

namespace glovebox::gateway {
namespace {

int status_for(const std::string& code) {
  static const std::map<std::string, int> statuses = {
      {"invalid_request", 400}, {"unauthenticated", 401},     {"not_granted", 403},
      {"not_found", 404},       {"method_not_allowed", 405},  {"timeout", 408},
      {"conflict", 409},        {"too_large", 413},           {"rate_limited", 429},
      {"no_capacity", 503},     {"sandbox_unavailable", 503}, {"storage_failed", 503}};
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

net::HttpResponse error_response(const Error& error, const std::string& request_id,
                                 const net::Headers& already_set) {
  const int status = status_for(error.code());
  const Json details = {{"code", error.code()}, {"message", error.message()}, {"request_id", request_id}};
  auto response = net::HttpResponse::json(status, {{"error", details}});
  if (status == 401) response.headers.add("WWW-Authenticate", "Bearer");
  if ((status == 429 || status == 503) && !already_set.find("Retry-After"))
    response.headers.add("Retry-After", "5");
  return response;
}

// Returns whether the request is a preflight, which is then answered with no more than these headers.
bool apply_cors(Call& call) {
  const net::HttpHead& request = call.exchange.request();
  net::Headers& headers = call.exchange.extra_headers();
  const std::string origin = request.headers.get("Origin");
  const bool is_preflight =
      request.method == "OPTIONS" && request.headers.find("Access-Control-Request-Method");
  headers.add("Vary", "Origin");
  if (std::ranges::count(call.services.config.server.allowed_origins, origin) == 0) {
    if (is_preflight)
      throw Error("not_granted", "The origin " + quote(origin) + " is not in [server] allowed_origins.");
    return false;
  }
  headers.add("Access-Control-Allow-Origin", origin);
  headers.add("Access-Control-Expose-Headers",
              "X-Request-Id, X-Session-Id, X-Turn-Id, Retry-After, Location");
  if (is_preflight) {
    headers.add("Access-Control-Allow-Methods", "GET, POST, PUT, DELETE");
    headers.add("Access-Control-Allow-Headers",
                "Authorization, Content-Type, Idempotency-Key, Last-Event-ID");
    headers.add("Access-Control-Max-Age", "600");
  }
  return is_preflight;
}

void check_access(Call& call) {
  call.caller = call.services.authenticator.identify(call.exchange.request());
  if (const auto wait = call.services.rate_limiter.admit(call.caller, Clock::now())) {
    call.exchange.extra_headers().add("Retry-After", fmt::format("{}", std::ceil(to_seconds(*wait))));
    throw Error(
        "rate_limited",
        fmt::format(
            "This key has made its {} requests for the minute. Wait, or raise [limits] requests_per_minute.",
            call.services.config.limits.requests_per_minute));
  }
}

Task<> dispatch_call(Call& call) {
  if (apply_cors(call)) return call.exchange.respond({.status = 204});
  const Route& route = find_route(call);
  if (route.needs_key) check_access(call);
  read_target(call, route);
  return route.handle(call);
}

void log_call(const Call& call, Deadline began) {
  const net::HttpHead& request = call.exchange.request();
  const bool is_probe = request.path() == "/healthz" || request.path() == "/readyz";
  const auto field = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format(" {}={}", name, value);
  };
  spdlog::log(is_probe ? spdlog::level::debug : spdlog::level::info, "{} {} {} {:.1f}ms request_id={}{}{}{}",
              clip(request.method, 16), quote(request.path()), call.exchange.status(),
              to_seconds(Clock::now() - began) * 1000, call.request_id, field("caller", call.caller),
              field("session_id", call.session_id), field("turn_id", call.turn_id));
}

Task<> serve_call(Services services, net::HttpExchange& exchange) {
  const Deadline began = Clock::now();
  Call call{.exchange = exchange, .services = services, .request_id = new_id("req")};
  const OnExit logged([&] { log_call(call, began); });
  add_standard_headers(exchange.extra_headers(), call.request_id);
  net::HttpResponse response;
  try {
    co_await dispatch_call(call);
    co_return;
  } catch (const Error& problem) {
    // With the connection broken or the answer begun, there is nobody to tell.
    if (exchange.status() != 0 || problem.code() == "io_error") co_return;
    response = error_response(problem, call.request_id, exchange.extra_headers());
  } catch (const std::exception& surprise) {
    spdlog::error("request_id={} failed: {}", call.request_id, surprise.what());
    if (exchange.status() != 0) co_return;
    const Error hidden("internal", "The gateway failed. Its log has the cause, under this request_id.");
    response = error_response(hidden, call.request_id, exchange.extra_headers());
  }
  co_await exchange.respond(std::move(response));
}

net::HttpResponse refuse_call(const Error& cause) {
  const std::string request_id = new_id("req");
  net::HttpResponse response = error_response(cause, request_id, {});
  add_standard_headers(response.headers, request_id);
  spdlog::info("refused {} request_id={} {}", response.status, request_id, cause.what());
  return response;
}

}  // namespace

net::HttpService make_api(Services services) {
  return {.handle = [services](net::HttpExchange& exchange) { return serve_call(services, exchange); },
          .refuse = refuse_call,
          .max_connections = static_cast<std::size_t>(services.config.server.max_connections)};
}

}  // namespace glovebox::gateway

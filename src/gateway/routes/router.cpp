#include "glovebox/gateway/routes/router.hpp"

#include <spdlog/spdlog.h>

#include <cmath>

#include "cors.hpp"
#include "glovebox/common/ids.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/gateway/access/client_address.hpp"
#include "route_table.hpp"

namespace glovebox::gateway {
namespace {

int status_for(const std::string& code) {
  static const std::map<std::string, int> statuses = {
      {"invalid_request", 400}, {"unauthenticated", 401},    {"not_granted", 403},
      {"not_found", 404},       {"method_not_allowed", 405}, {"timeout", 408},
      {"conflict", 409},        {"too_large", 413},          {"rate_limited", 429},
      {"quota_exceeded", 429},  {"no_capacity", 503},        {"sandbox_unavailable", 503},
      {"storage_failed", 503}};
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
  if (status == 429 || status == 503)
    response.headers.add(
        "Retry-After",
        fmt::format("{:.0f}", error.retry_after_s() > 0 ? std::ceil(error.retry_after_s()) : 5));
  return response;
}

void audit_refusal(const Call& call, const Error& refusal) {
  static const std::map<int, const char*> kinds = {
      {401, audit_kind::kSignInFailed}, {403, audit_kind::kRefused}, {429, audit_kind::kLimitHit}};
  const auto kind = kinds.find(status_for(refusal.code()));
  if (kind != kinds.end())
    call.services.audit.record(
        call.audit_entry(kind->second, fmt::format("{}: {}", call.route_name, refusal.what())));
}

// A client may put a key or a token where an id belongs.
std::string loggable_path(std::string_view path) {
  const std::size_t secret = std::min(path.find("gbx_"), path.find("eyJ"));
  return quote(std::string(path.substr(0, secret)) + (secret == std::string_view::npos ? "" : "[key]"));
}

Task<> dispatch_call(Call& call) {
  if (apply_cors(call)) return call.reply_with_nothing();
  const Route& route = find_route(call);
  call.route_name = fmt::format("{} {}", route.method, route.pattern);
  if (route.needs_key) call.sign_in(call.exchange.request().bearer("Authorization"), route.grants);
  read_target(call, route);
  return route.handle(call);
}

void log_call(const Call& call, Deadline began) {
  const net::HttpHead& request = call.exchange.request();
  const bool is_probe = request.path() == "/healthz" || request.path() == "/readyz";
  const auto field = [](std::string_view name, const std::string& value) {
    return value.empty() ? "" : fmt::format(" {}={}", name, value);
  };
  spdlog::log(is_probe ? spdlog::level::debug : spdlog::level::info,
              "{} {} {} {:.1f}ms request_id={}{}{}{}{}", clip(request.method, 16),
              loggable_path(request.path()), call.exchange.status(), to_seconds(Clock::now() - began) * 1000,
              call.request_id, field("key_id", call.caller.key->key_id),
              field("subject", call.caller.subject.empty() ? "" : quote(call.caller.subject)),
              field("session_id", call.session_id), field("turn_id", call.turn_id));
}

Task<> serve_call(Services services, net::HttpExchange& exchange) {
  const Deadline began = Clock::now();
  Call call{.exchange = exchange, .services = services, .request_id = new_id("req")};
  call.address = client_address(exchange.peer_address(), exchange.request().headers,
                                services.config.server.trusted_proxies);
  const OnExit logged([&] { log_call(call, began); });
  add_standard_headers(exchange.extra_headers(), call.request_id);
  net::HttpResponse response;
  try {
    co_await dispatch_call(call);
    co_return;
  } catch (const Error& problem) {
    // With the connection broken or the answer begun, there is nobody to tell.
    if (exchange.status() == 0 || exchange.status() == 101) audit_refusal(call, problem);
    if (exchange.status() != 0 || problem.code() == "io_error") co_return;
    response = error_response(problem, call.request_id);
  } catch (const std::exception& surprise) {
    spdlog::error("request_id={} failed: {}", call.request_id, surprise.what());
    if (exchange.status() != 0) co_return;
    const Error hidden("internal", "The gateway failed. Its log has the cause, under this request_id.");
    response = error_response(hidden, call.request_id);
  }
  co_await exchange.respond(std::move(response));
}

net::HttpResponse refuse_call(const Error& cause) {
  const std::string request_id = new_id("req");
  net::HttpResponse response = error_response(cause, request_id);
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

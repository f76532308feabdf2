#include "route_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kOpenApi.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

Task<> describe_api(Call& call) {
  const std::string root = call.services.config.server.link_to("");
  if (root.empty()) return call.reply_text(200, std::string(embedded::kOpenApi));
  Json description = parse_json(embedded::kOpenApi);
  description["servers"] = Json::array({{{"url", root}}});
  return call.reply(200, std::move(description));
}

// What the placeholders match, still encoded.
std::optional<std::vector<std::string_view>> match(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> given = split(path, '/');
  if (given.size() > 2 && given.back().empty()) given.pop_back();
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const bool takes_rest = pattern.ends_with("...}");
  if (takes_rest ? given.size() < wanted.size() : given.size() != wanted.size()) return std::nullopt;
  std::vector<std::string_view> values;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index].starts_with('{')) {
      values.push_back(given[index]);
    } else if (wanted[index] != given[index]) {
      return std::nullopt;
    }
  }
  if (takes_rest) values.back() = path.substr(values.back().data() - path.data());
  return values;
}

}  // namespace

const std::vector<Route>& routes() {
  using enum Grant;
  static const std::vector<Route> table = {
      {"GET", "/healthz", report_health, {}, {}, false},
      {"GET", "/readyz", report_readiness, {}, {}, false},
      {"HEAD", "/healthz", report_health, {}, {}, false},
      {"HEAD", "/readyz", report_readiness, {}, {}, false},
      {"GET", "/openapi.json", describe_api, {}, {}, false},
      {"POST", "/run", run_intent, {kIntent, kSandbox}},
      {"POST", "/stream", stream_intent, {kIntent, kSandbox}},
      {"POST", "/mcp", post_mcp, {kSandbox}, {"browser"}},
      {"DELETE", "/mcp", end_mcp_session, {}, {"browser"}},
      {"POST", "/api/sessions", create_session, {kSandbox}},
      {"GET", "/api/sessions", list_sessions, {}, {"limit", "cursor", "summary"}},
      {"GET", "/api/sessions/{session_id}", get_session},
      {"DELETE", "/api/sessions/{session_id}", delete_session},
      {"GET", "/api/sessions/{session_id}/turns/{turn_id}", get_turn, {}, {"wait_s"}},
      {"GET", "/api/sessions/{session_id}/events", stream_session_events, {}, {"after", "follow"}},
      {"GET", "/api/sessions/{session_id}/screenshots/{call_id}", get_screenshot},
      {"GET", "/api/sessions/{session_id}/live", watch_session, {}, {}, false},
      {"POST", "/api/sessions/{session_id}/cancel", cancel_turn},
      {"POST", "/api/sessions/{session_id}/suspend", suspend_session},
      {"POST", "/api/sessions/{session_id}/tools/{name}", run_tool, {kSandbox}},
      {"GET", "/api/sessions/{session_id}/files", list_files, {kFiles}, {"limit", "cursor"}},
      {"GET", "/api/sessions/{session_id}/files/{path...}", get_file, {kFiles}},
      {"PUT", "/api/sessions/{session_id}/files/{path...}", put_file, {kFiles}},
      {"GET", "/api/browsers", list_browsers, {kTab}, {"limit", "cursor"}},
      {"GET", "/api/browsers/connect", connect_browser, {}, {}, false},
      {"GET", "/api/approvals", list_approvals, {}, {"limit", "cursor"}},
      {"POST", "/api/approvals/{approval_id}", answer_approval},
      {"GET", "/api/profiles", list_profiles, {}, {"limit", "cursor"}},
      {"DELETE", "/api/profiles/{name}", delete_profile, {}, {"subject"}},
      {"GET", "/api/recordings", list_recordings, {}, {"limit", "cursor"}},
      {"DELETE", "/api/recordings/{recording_id}", delete_recording},
      {"POST", "/api/keys", create_key, {kAdmin}},
      {"GET", "/api/keys", list_keys, {kAdmin}, {"limit", "cursor"}},
      {"DELETE", "/api/keys/{key_id}", revoke_key, {kAdmin}},
      {"POST", "/api/keys/{key_id}/rotate", rotate_key, {kAdmin}},
      {"POST", "/api/tokens", issue_token, {kTokens}},
      {"GET", "/api/usage", report_usage, {}, {"limit", "cursor", "key_id", "subject", "from", "to"}},
      {"GET", "/api/audit", report_audit, {kAdmin}, {"limit", "cursor", "kind"}},
      {"GET", "/api/me", describe_caller},
      {"GET", "/api/sandboxes", list_sandboxes, {kAdmin}, {"limit", "cursor", "session_id"}},
      {"GET", "/api/sandboxes/{sandbox_id}", get_sandbox, {kAdmin}},
      {"GET", "/metrics", report_metrics, {kMetrics}},
  };
  return table;
}

const Route& find_route(Call& call) {
  const net::HttpHead& request = call.exchange.request();
  std::vector<std::string_view> methods;
  for (const Route& route : routes()) {
    if (!match(route.pattern, call.path)) continue;
    if (route.method == request.method) return route;
    methods.push_back(route.method);
  }
  if (methods.empty()) {
    throw Error(ErrorCode::kNotFound, fmt::format("There is no route {}. Post an intent to /run or /stream.",
                                                  quote(request.path())));
  }
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  call.exchange.extra_headers().set("Allow", allowed);
  throw Error(ErrorCode::kMethodNotAllowed,
              fmt::format("This route takes {}, not {}.", allowed, quote(request.method)));
}

void read_target(Call& call, const Route& route) {
  const net::HttpHead& request = call.exchange.request();
  for (const std::string_view value :
       match(route.pattern, call.path).value_or(std::vector<std::string_view>())) {
    call.path_values.push_back(percent_decode(value));
  }
  // Probes add parameters of their own to defeat caches.
  if (request.path().size() == request.target.size() || !route.needs_key) return;
  for (const std::string_view pair :
       split(std::string_view(request.target).substr(request.path().size() + 1), '&')) {
    if (pair.empty()) continue;
    const std::string_view spelled = pair.substr(0, pair.find('='));
    const std::string name = percent_decode(spelled);
    if (std::ranges::count(route.parameters, name) == 0) {
      throw invalid_request(fmt::format(
          "{} is an unknown query parameter. This route takes {}.", quote(name),
          route.parameters.empty() ? "none" : fmt::format("{}", fmt::join(route.parameters, ", "))));
    }
    const std::string_view value = pair.substr(std::min(pair.size(), spelled.size() + 1));
    if (!value.empty()) call.query[name] = percent_decode(replace_all(value, "+", " "));
  }
}

}  // namespace glovebox::gateway

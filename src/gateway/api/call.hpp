#pragma once

#include <map>
#include <string>
#include <vector>

#include "glovebox/gateway/api/router.hpp"
#include "glovebox/gateway/telemetry/log.hpp"

namespace glovebox::gateway {

// One request to the API, on its way through a route.
struct Call {
  static constexpr std::size_t kMaxBodyBytes = std::size_t{1024} * 1024;
  static constexpr int kMaxPageSize = 1000;

  // Sets the caller, and counts the request against its limits.
  void sign_in(const std::string& credential, const std::vector<Grant>& grants);
  // The body as JSON, whatever its Content-Type says. No body is {}.
  Task<Json> read_json();
  // The caller's session that the path names.
  Task<SessionRecord> find_session();
  // Counts the call against the caller's streams until it ends. Throws quota_exceeded.
  void count_as_stream() { stream_slot = services.gatekeeper.open_stream(caller); }
  [[nodiscard]] AuditEntry audit_entry(const char* kind, std::string message) const;

  Task<> reply(int status, Json body);
  Task<> reply_with_nothing() { return exchange.respond({.status = 204}); }
  // `json` is JSON text already.
  Task<> reply_text(int status, std::string json);

  // Says where a route's path is, as the client must ask for it.
  void set_location(const std::string& route_path) {
    exchange.extra_headers().add("Location", services.config.server.link_to(route_path));
  }

  // Query parameters. Each throws invalid_request for a value of another form.
  [[nodiscard]] std::optional<std::int64_t> count_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<double> seconds_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<bool> flag_parameter(const std::string& name) const;
  [[nodiscard]] int page_size() const;
  // For page_of_rows: the number that the rows must be below.
  [[nodiscard]] std::int64_t cursor() const;

  net::HttpExchange& exchange;
  const Services& services;
  std::string request_id;
  std::string_view path;  // without the base path
  Trace trace;
  std::string address;
  std::string route_name;  // its method and pattern, once they are known
  Caller caller;
  std::vector<std::string> path_values;  // what the route's {placeholders} matched, decoded
  std::map<std::string, std::string> query;
  std::string session_id;  // for the log, once they are known
  std::string turn_id;
  std::shared_ptr<void> stream_slot;
};

// A body as people save it, in UTF-8 or UTF-16. None is {}. Throws invalid_request.
Json parse_body(const std::string& bytes);

// {"items", "next_cursor"} from up to one item more than a page.
Json page_of(Json items, int page_size, const std::function<std::string(std::size_t index)>& cursor_after);

// The same for rows that are newest first, whose cursor is a number of theirs.
template <typename Row, typename Describe, typename Number>
Json page_of_rows(const std::vector<Row>& rows, int page_size, Describe describe, Number number) {
  Json items = Json::array();
  for (const Row& row : rows) items.push_back(describe(row));
  return page_of(std::move(items), page_size,
                 [&](std::size_t last) { return std::to_string(std::invoke(number, rows[last])); });
}

// Queues a turn, and counts the call as a stream.
Task<TurnRecord> submit_turn(Call& call, std::optional<std::string> session_id, TurnRequest request);
Task<mcp::ToolResult> result_of_tool_turn(Call& call, SessionKey session, Json done);
mcp::ToolResult left_to_next_gateway(const std::string& session_id, const std::string& turn_id);

Task<> post_mcp(Call& call);
Task<> end_mcp_session(Call& call);

Task<> run_intent(Call& call);
Task<> stream_intent(Call& call);
Task<> run_tool(Call& call);
Task<> get_turn(Call& call);
Task<> cancel_turn(Call& call);

Task<> create_session(Call& call);
Task<> list_sessions(Call& call);
Task<> get_session(Call& call);
Task<> delete_session(Call& call);
Task<> suspend_session(Call& call);
Task<> stream_session_events(Call& call);
Task<> get_screenshot(Call& call);
Task<> watch_session(Call& call);

Task<> list_files(Call& call);
Task<> get_file(Call& call);
Task<> put_file(Call& call);

Task<> list_browsers(Call& call);
Task<> connect_browser(Call& call);

Task<> list_approvals(Call& call);
Task<> answer_approval(Call& call);

Task<> list_profiles(Call& call);
Task<> delete_profile(Call& call);

Task<> list_recordings(Call& call);
Task<> delete_recording(Call& call);

Task<> create_key(Call& call);
Task<> list_keys(Call& call);
Task<> revoke_key(Call& call);
Task<> rotate_key(Call& call);
Task<> issue_token(Call& call);

Task<> report_health(Call& call);
Task<> report_readiness(Call& call);
Task<> report_metrics(Call& call);
Task<> list_sandboxes(Call& call);
Task<> get_sandbox(Call& call);

Task<> describe_caller(Call& call);
Task<> report_usage(Call& call);
Task<> report_audit(Call& call);

}  // namespace glovebox::gateway

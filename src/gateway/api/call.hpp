#pragma once

#include <map>
#include <string>
#include <vector>

#include "glovebox/gateway/access/audit.hpp"
#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/api/routes.hpp"
#include "glovebox/gateway/telemetry/log.hpp"
#include "glovebox/net/http_server.hpp"

namespace glovebox::gateway {

class Gatekeeper;
struct Cluster;

// One request to the API. Before a route with `needs_key` gets it, the caller is signed in, counted and known
// to have the grants, and the query has only parameters that the route takes.
class Call {
 public:
  static constexpr std::size_t kMaxBodyBytes = std::size_t{1024} * 1024;
  static constexpr int kMaxPageSize = 1000;

  Call(net::HttpExchange& exchange, Gatekeeper& gatekeeper, Cluster& cluster)
      : exchange(exchange), cluster(cluster), gatekeeper_(gatekeeper) {}

  // Sets the caller, and counts the request against its limits. A WebSocket's route calls it itself.
  void sign_in(const std::string& credential, const std::vector<Grant>& grants);
  // The same for a token or a ticket in the address of that session's WebSocket.
  void sign_in_by_address(const std::string& token, const std::string& session_id,
                          const std::vector<Grant>& grants);
  // The body as JSON, whatever its Content-Type says. No body is {}.
  Task<Json> read_json();
  // Counts one more request, for a call that carries several. Throws rate_limited.
  void count_request();
  // Counts the call against the caller's streams until it ends. Throws quota_exceeded.
  void count_as_stream();
  [[nodiscard]] AuditEntry audit_entry(const char* kind, std::string message) const;

  Task<> reply(int status, Json body);
  Task<> reply_with_nothing() { return exchange.respond({.status = 204}); }
  // `json` is JSON text already.
  Task<> reply_text(int status, std::string json);

  // With public_url, or else with the host that the client has asked for.
  [[nodiscard]] std::string public_link(const ServerConfig& server, const std::string& path) const;
  void set_location(const std::string& link) { exchange.extra_headers().add("Location", link); }

  // Query parameters. Each throws invalid_request for a value of another form.
  [[nodiscard]] std::optional<std::int64_t> count_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<double> seconds_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<bool> flag_parameter(const std::string& name) const;
  // The caller, or the one of its subjects that the parameter "subject" names. Throws not_found for another.
  [[nodiscard]] CallerId named_owner() const;
  [[nodiscard]] int page_size() const;
  // For page_of_rows: the number that the rows must be below.
  [[nodiscard]] std::int64_t cursor() const;

  net::HttpExchange& exchange;
  Cluster& cluster;
  bool is_forwarded = false;  // by another replica, which has counted it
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

 private:
  void admit(const std::vector<Grant>& grants);

  Gatekeeper& gatekeeper_;
  std::shared_ptr<void> stream_slot_;
};

// A route's handler, which gets these dependencies after the call. They must outlive the API.
template <typename Function, typename... Dependencies>
Route::Handler given(Function handler, Dependencies&... dependencies) {
  return [handler, &dependencies...](Call& call) { return handler(call, dependencies...); };
}

// Takes a body as editors save it, in UTF-8 or UTF-16. An empty one is {}. Throws invalid_request.
Json parse_body(const std::string& bytes);

// {"items", "next_cursor"} for one page. Give it one item more than fits, if there is one: that shows
// that another page follows.
Json page_of(Json items, int page_size, const std::function<std::string(std::size_t index)>& cursor_after);

// The same for rows that are newest first, whose cursor is a number of theirs.
template <typename Row, typename Describe, typename Number>
Json page_of_rows(const std::vector<Row>& rows, int page_size, Describe describe, Number number) {
  Json items = Json::array();
  for (const Row& row : rows) items.push_back(describe(row));
  return page_of(std::move(items), page_size,
                 [&](std::size_t last) { return std::to_string(std::invoke(number, rows[last])); });
}

}  // namespace glovebox::gateway

#pragma once

#include <map>
#include <string>
#include <vector>

#include "glovebox/gateway/routes/router.hpp"

namespace glovebox::gateway {

// One request to the API, on its way through a route.
struct Call {
  static constexpr std::size_t kMaxBodyBytes = std::size_t{1024} * 1024;
  static constexpr int kMaxPageSize = 1000;

  // The body as JSON, whatever its Content-Type says. No body is {}.
  Task<Json> read_json();
  // The caller's session that the path names.
  Task<SessionRecord> find_session();
  Task<> reply(int status, Json body);
  // `json` is JSON text already.
  Task<> reply_text(int status, std::string json);

  // Query parameters. Each throws invalid_request for a value of another form.
  [[nodiscard]] std::optional<std::int64_t> count_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<double> seconds_parameter(const std::string& name) const;
  [[nodiscard]] std::optional<bool> flag_parameter(const std::string& name) const;
  [[nodiscard]] int page_size() const;

  net::HttpExchange& exchange;
  const Services& services;
  std::string request_id;
  std::string caller;
  std::vector<std::string> path_values;  // what the route's {placeholders} matched, decoded
  std::map<std::string, std::string> query;
  std::string session_id;  // for the log, once they are known
  std::string turn_id;
};

// {"items", "next_cursor"} from up to one item more than a page.
Json page_of(Json items, int page_size, const std::function<std::string(std::size_t index)>& cursor_after);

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

Task<> list_files(Call& call);
Task<> get_file(Call& call);
Task<> put_file(Call& call);

}  // namespace glovebox::gateway

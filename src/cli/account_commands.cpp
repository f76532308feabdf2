#include <fmt/format.h>

#include "commands.hpp"
#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"
#include "terminal.hpp"

namespace glovebox::cli {
namespace {

int show_new_secret(const Json& key, const Options& options) {
  if (options.json) {
    print_json(key);
  } else {
    remark(fmt::format("The key {} is shown only this once:", string_member(key, "key_id")));
    print(string_member(key, "key") + "\n");
  }
  return 0;
}

}  // namespace

int show_list(const Json& list, const Options& options, std::string_view columns) {
  if (options.json) {
    print_json(list);
  } else {
    const std::vector<std::string_view> names = split(columns, ' ');
    print_table(member(list, "items"), {names.begin(), names.end()});
  }
  return 0;
}

std::string query_of(const Json& fields) {
  std::string query;
  for (const auto& [name, value] : fields.items())
    query += fmt::format("{}{}={}", query.empty() ? '?' : '&', name,
                         percent_encode(value.is_string() ? value.get<std::string>() : to_text(value)));
  return query;
}

Task<int> log_in(Executor executor, const Options& options) {
  Login login{options.words.empty() ? kUsualUrl : options.words.front(),
              string_member(options.fields, "key")};
  if (login.key.empty()) login.key = read_unechoed_line("Key: ");
  // A line of UTF-16 is cut at the first byte 0x0A, which may leave half of its line break behind.
  if (login.key.find('\0') != std::string::npos && login.key.size() % 2 == 1) login.key.pop_back();
  login.key = decode_saved_text(login.key).value_or(login.key);
  if (trim(login.key).empty()) throw invalid_request("No key was given. Type it, or pipe it in.");
  Client client(executor, login);
  const Json sessions = co_await client.get("/api/sessions?limit=1");
  if (!sessions.contains("items"))
    throw invalid_request(client.url() + " is not a Glovebox gateway. Check the address.");
  login.save();
  remark("Logged in to " + client.url() + ".");
  co_return 0;
}

Task<int> show_status(Client& client, const Options& options) {
  const Json health = co_await client.get("/healthz");
  const Json sessions = co_await client.get_all("/api/sessions");
  const Json approvals = co_await client.get_all("/api/approvals");
  Json questions = Json::array();
  try {
    const Json listed = co_await client.get_all("/api/questions");
    questions = member(listed, "items");
  } catch (const Error& cause) {
    if (cause.code() != ErrorCode::kNotFound) throw;  // an older gateway has no questions
  }
  std::string problem;
  try {
    co_await client.get("/readyz");
  } catch (const Error& cause) {
    problem = cause.message();
  }
  const Json& items = member(sessions, "items");
  const auto running = std::count_if(items.begin(), items.end(),
                                     [](const Json& one) { return member(one, "status") == "running"; });
  if (options.json) {
    print_json({{"url", client.url()},
                {"version", member(health, "version")},
                {"ready", problem.empty()},
                {"problem", problem.empty() ? Json() : Json(problem)},
                {"sessions", items.size()},
                {"running", running},
                {"approvals", member(approvals, "items")},
                {"questions", questions}});
  } else {
    print(fmt::format("Glovebox {} at {} is {}\nSessions: {}, of which {} running\n",
                      string_member(health, "version"), client.url(),
                      problem.empty() ? "ready." : "not ready: " + problem, items.size(), running));
    for (const Json& approval : member(approvals, "items"))
      print(fmt::format("Waiting for {}: {}\n", string_member(approval, "approval_id"),
                        string_member(approval, "summary")));
    for (const Json& question : questions)
      print(fmt::format("Waiting for {}: {}\n", string_member(question, "question_id"),
                        string_member(question, "text")));
  }
  co_return problem.empty() ? 0 : kFailed;
}

Task<int> list_sessions(Client& client, const Options& options) {
  if (options.fields.contains("all")) {
    const Json all = co_await client.get_all("/api/admin/sessions");
    co_return show_list(all, options, "session_id key_id key_name subject status turns cost_usd updated_at");
  }
  const Json list = co_await client.get_all("/api/sessions");
  co_return show_list(list, options, "session_id status updated_at browser engine subject");
}

Task<int> delete_sessions(Client& client, const Options& options) {
  for (const std::string& session_id : options.words) {
    const std::string path = options.fields.contains("all")
                                 ? "/api/admin/sessions/" + percent_encode(session_id)
                                 : session_path(session_id);
    co_await client.ask("DELETE", path, Json());
    remark("Deleted " + session_id + ".");
  }
  co_return 0;
}

Task<int> list_keys(Client& client, const Options& options) {
  const Json list = co_await client.get_all("/api/keys");
  co_return show_list(list, options, "key_id name grants tier expires_at");
}

Task<int> create_key(Client& client, const Options& options) {
  Json body = options.fields;
  body["name"] = options.words.front();
  body.emplace("grants", Json::array({"intent", "sandbox"}));
  const Json key = co_await client.ask("POST", "/api/keys", std::move(body));
  co_return show_new_secret(key, options);
}

Task<int> rotate_key(Client& client, const Options& options) {
  const Json key = co_await client.ask(
      "POST", "/api/keys/" + percent_encode(options.words.front()) + "/rotate", options.fields);
  co_return show_new_secret(key, options);
}

Task<int> revoke_key(Client& client, const Options& options) {
  co_await client.ask("DELETE", "/api/keys/" + percent_encode(options.words.front()), Json());
  remark("Revoked " + options.words.front() + ".");
  co_return 0;
}

Task<int> show_cost(Client& client, const Options& options) {
  Json list = co_await client.get_all("/api/usage" + query_of(options.fields));
  if (!options.json) {
    list["total"]["day"] = "total";
    list["items"].push_back(Json(list["total"]));
  }
  co_return show_list(
      list, options,
      "day key_id subject model model_calls input_tokens cache_read_tokens output_tokens cost_usd");
}

}  // namespace glovebox::cli

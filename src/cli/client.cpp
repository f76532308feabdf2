#include "client.hpp"

#include <fmt/format.h>

#include "glovebox/base/saved_text.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::cli {
namespace fs = std::filesystem;

namespace {

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

fs::path kept_file(const char* name) {
  const fs::path config = variable("XDG_CONFIG_HOME");
  const fs::path home = variable("HOME");
  if (config.empty() && home.empty()) return {};
  return (config.empty() ? home / ".config" : config) / "glovebox" / name;
}

Json read_kept(const char* name) {
  const fs::path file = kept_file(name);
  return fs::exists(file) ? try_parse_json(read_file(file)) : Json();
}

void keep(const char* name, const Json& value) {
  const fs::path file = kept_file(name);
  if (file.empty()) throw invalid_request("Set HOME, or use GLOVEBOX_URL and GLOVEBOX_KEY.");
  fs::create_directories(file.parent_path());
  write_private_file(file, to_text(value));
}

std::string base_url(std::string_view typed) {
  std::string url = normalize_url(unquote(typed));
  while (url.ends_with('/')) url.pop_back();
  return url;
}

}  // namespace

Login Login::load() {
  const Json kept = read_kept("login.json");
  Login login{variable("GLOVEBOX_URL"), variable("GLOVEBOX_KEY")};
  if (login.url.empty()) login.url = string_member(kept, "url");
  login.url = base_url(login.url.empty() ? kUsualUrl : login.url);
  if (login.key.empty() && login.url == string_member(kept, "url")) login.key = string_member(kept, "key");
  if (login.key.empty())
    throw Error(
        ErrorCode::kUnauthenticated,
        fmt::format("There is no key for {0}. Run `glovebox login {0}`, or set GLOVEBOX_KEY.", login.url));
  return login;
}

void Login::save() const {
  keep("login.json", {{"url", base_url(url)}, {"key", unquote(key)}});
}

Client::Client(const Executor& executor, Login login)
    : login_{base_url(login.url), std::string(unquote(login.key))}, http_(net::make_curl_client(executor)) {}

net::HttpCall Client::prepare(const std::string& method, const std::string& path) const {
  net::HttpCall call{.method = method, .url = login_.url + path};
  call.headers.add("Authorization", "Bearer " + login_.key);
  if (path.find("/tools/") != std::string::npos) call.idle_limit = std::chrono::hours(24);
  return call;
}

Task<std::unique_ptr<net::HttpStream>> Client::send(net::HttpCall call) {
  std::unique_ptr<net::HttpStream> response;
  try {
    response = co_await http_->send(std::move(call));
  } catch (const Error& cause) {
    throw Error(ErrorCode::kIoError,
                fmt::format("The gateway at {} did not answer: {}. Check that it runs there.", login_.url,
                            cause.what()));
  }
  if (response->head().status < 300) co_return response;
  const Json refusal = co_await read_json(*response);
  const Json& error = member(refusal, "error");
  if (!error.is_object())
    throw Error(ErrorCode::kIoError,
                fmt::format("{} answered {}, and not as Glovebox does. Check the address.", login_.url,
                            response->head().status));
  throw Error(error_code_named(string_member(error, "code")), string_member(error, "message"));
}

Task<Json> Client::ask(std::string method, std::string path, Json body) {
  net::HttpCall call = prepare(method, path);
  if (!body.is_null()) call.body = to_text(body);
  const auto response = co_await send(std::move(call));
  co_return co_await read_json(*response);
}

Task<Json> Client::get_all(std::string path) {
  path += path.find('?') == std::string::npos ? "?limit=1000" : "&limit=1000";
  Json all = co_await get(path);
  while (member(all, "next_cursor").is_string()) {
    const Json page = co_await get(path + "&cursor=" + percent_encode(string_member(all, "next_cursor")));
    for (const Json& item : member(page, "items")) all["items"].push_back(item);
    all["next_cursor"] = member(page, "next_cursor");
  }
  co_return all;
}

std::string Client::last_session() const {
  const Json kept = read_kept("session.json");
  return string_member(kept, "url") == login_.url ? string_member(kept, "session_id") : "";
}

void Client::remember_session(const std::string& session_id) const {
  try {
    if (session_id != last_session()) keep("session.json", {{"url", login_.url}, {"session_id", session_id}});
  } catch (const std::exception&) {
    return;  // a home that cannot be written costs only --continue
  }
}

Task<Json> read_json(net::HttpStream& response) {
  const std::string body = co_await response.read_all(std::size_t{64} * 1024 * 1024);
  Json value = try_parse_json(body);
  co_return value.is_discarded() ? Json() : value;
}

std::string session_path(const std::string& session_id) {
  return "/api/sessions/" + percent_encode(session_id);
}

}  // namespace glovebox::cli

#pragma once

#include <memory>
#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/net/http_client.hpp"

namespace glovebox::cli {

inline constexpr const char* kUsualUrl = "http://127.0.0.1:8787";

// What `glovebox login` keeps, in a 0600 file.
struct Login {
  std::string url;
  std::string key;

  // GLOVEBOX_URL and GLOVEBOX_KEY come first. A kept key is sent only to its own gateway.
  static Login load();
  void save() const;
};

// The gateway's API. A refusal is thrown as an Error with the gateway's code and message.
class Client {
 public:
  Client(const Executor& executor, Login login);

  [[nodiscard]] const std::string& url() const { return login_.url; }
  [[nodiscard]] net::HttpCall prepare(const std::string& method, const std::string& path) const;
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call);

  Task<Json> get(std::string path) { return ask("GET", std::move(path), Json()); }
  Task<Json> ask(std::string method, std::string path, Json body);
  // The first page of a list, with the items of all its pages.
  Task<Json> get_all(std::string path);

  // The session that the command line last worked in at this gateway, or nothing.
  [[nodiscard]] std::string last_session() const;
  void remember_session(const std::string& session_id) const;

 private:
  Login login_;
  std::unique_ptr<net::HttpClient> http_;
};

Task<Json> read_json(net::HttpStream& response);
std::string session_path(const std::string& session_id);

}  // namespace glovebox::cli

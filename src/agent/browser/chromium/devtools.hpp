#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>

#include "glovebox/base/json.hpp"
#include "glovebox/net/socket.hpp"

namespace glovebox::agent {

Json parse_devtools_message(std::string_view text);

// A client of Chromium's DevTools pipe. Sending does not wait, so commands can be pipelined.
class DevTools : public std::enable_shared_from_this<DevTools> {
 public:
  struct Reply {
    std::string session;
    bool ready = false;
    Json result;
    std::optional<Error> failure;

    // The result of a reply that is ready. Throws its failure.
    Json take();
  };
  using Pending = std::shared_ptr<Reply>;
  using Handler = std::function<void(const std::string& session, const Json& params)>;

  // The session of the browser itself.
  static inline const std::string kBrowser;

  static std::shared_ptr<DevTools> connect(net::Socket commands, net::Socket messages);
  DevTools(net::Socket commands, net::Socket messages);

  Pending send(const std::string& session, std::string_view method, const Json& params = Json::object());
  // The same, for parameters that are JSON text already.
  Pending send_text(const std::string& session, std::string_view method, std::string_view params);
  // For commands that the browser process answers, which no page can hold up.
  Task<Json> wait(Pending pending) const;
  // Ends after the next message: false at the deadline. Throws on a stop, or when the browser is gone.
  Task<bool> wait_for_message(Deadline deadline, std::stop_token stop) const;

  // Handlers run in the order in which they were added. Events that have none are not even parsed.
  void on(std::string method, Handler handler);
  // A guest's sessions pass by all the rest: their messages go to it unparsed, and it numbers its own
  // commands.
  using Guest = std::function<void(std::string_view message)>;
  void add_guest(const std::string& session, Guest guest) { guests_[session] = std::move(guest); }
  void remove_guest(const std::string& session) { guests_.erase(session); }
  void send_for_guest(std::string_view command);

  // Fails what a session that has ended will never answer.
  void abandon(const std::string& session);
  void close();

 private:
  static Task<> read_messages(std::shared_ptr<DevTools> self);
  static Task<> write_commands(std::shared_ptr<DevTools> self);
  void dispatch(std::string_view text);
  bool give_to_guest(std::string_view text);
  void begin_writing();

  net::Socket commands_;
  net::Socket messages_;
  std::string unsent_;
  bool writing_ = false;
  bool closed_ = false;
  std::int64_t last_id_ = 0;
  std::map<std::int64_t, Pending> unanswered_;
  std::map<std::string, std::vector<Handler>, std::less<>> handlers_;
  std::map<std::string, Guest, std::less<>> guests_;
  Signal message_arrived_;
};

}  // namespace glovebox::agent

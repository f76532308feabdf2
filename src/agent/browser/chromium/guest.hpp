#pragma once

#include <filesystem>

#include "agent/browser/chromium/tabs.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::agent {

// A DevTools client, on the pipe that the agent uses too. It takes a browser session of its own for the root
// that it thinks it has, and may use only the sessions that come of that one.
class DevToolsGuest {
 public:
  DevToolsGuest(DevTools& devtools, Tabs& tabs, std::filesystem::path downloads, net::WebSocket client)
      : devtools_(devtools), tabs_(tabs), downloads_(std::move(downloads)), client_(std::move(client)) {}
  DevToolsGuest(const DevToolsGuest&) = delete;
  DevToolsGuest& operator=(const DevToolsGuest&) = delete;
  ~DevToolsGuest();

  Task<> serve();

 private:
  void add_session(const std::string& session, FrameId target);
  void take_command(const std::string& text);
  void take_message(const std::string& session, std::string_view text);
  void follow(const std::string& session, const std::string& method, const Json& params);

  DevTools& devtools_;
  Tabs& tabs_;
  std::filesystem::path downloads_;
  net::WebSocket client_;
  std::string root_;
  std::map<std::string, FrameId> targets_;  // by session
};

}  // namespace glovebox::agent

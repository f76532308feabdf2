#pragma once

#include <memory>

#include "glovebox/agent/door_address.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/json.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::agent {

// Requests to the door, each with the sandbox's token. None is sent twice.
class DoorClient {
 public:
  explicit DoorClient(DoorAddress door) : door_(std::move(door)) {}

  // These throw the door's refusal.
  Task<Json> ask(std::string method, std::string path, std::string body);
  Task<std::string> ask_for_bytes(std::string method, std::string path, std::string body);
  Task<Json> upload(std::string method, std::string path, const Descriptor& file, std::int64_t size);
  Task<> download(std::string path, const Descriptor& file);
  [[nodiscard]] Task<net::WebSocket> open_socket(std::string path) const;
  // Sends the head of a request, after which the connection carries plain bytes.
  [[nodiscard]] Task<net::Socket> open_stream(std::string path, net::Headers headers) const;

 private:
  [[nodiscard]] net::HttpCall call_to(const std::string& method, const std::string& path) const;
  Task<std::unique_ptr<net::HttpStream>> send(net::HttpCall call);

  DoorAddress door_;
  std::unique_ptr<net::HttpClient> http_ = net::make_local_client(door_.connect);
};

}  // namespace glovebox::agent

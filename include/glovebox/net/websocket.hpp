#pragma once

#include <memory>
#include <optional>
#include <string>

#include "glovebox/net/http.hpp"

namespace glovebox::net {

// A handle to a WebSocket of text messages; copies share it. Messages leave in the order sent, and both a
// message's size and the queue are bounded.
class WebSocket {
 public:
  static constexpr std::size_t kMaxMessageBytes = std::size_t{32} * 1024 * 1024;
  static constexpr std::size_t kMaxQueuedBytes = std::size_t{256} * 1024 * 1024;

  // Answers an upgrade request that was already read from the socket.
  static Task<WebSocket> accept(Socket socket, HttpHead request);
  static Task<WebSocket> connect(Socket socket, std::string target, Headers headers);

  // Nothing once the connection is over, for whatever reason.
  [[nodiscard]] Task<std::optional<std::string>> read() const;

  // A longer message ends the connection.
  void limit_messages(std::size_t bytes) const;
  [[nodiscard]] bool has_overflowed() const;

  // Queues a message. A peer that falls kMaxQueuedBytes behind is disconnected.
  void send(std::string message) const;
  [[nodiscard]] Task<> flush(Deadline deadline) const;
  void close() const;

  struct State;

 private:
  explicit WebSocket(std::shared_ptr<State> state) : state_(std::move(state)) {}

  std::shared_ptr<State> state_;
};

}  // namespace glovebox::net

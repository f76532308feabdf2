#pragma once

#include "glovebox/net/socket.hpp"

#include <boost/asio/generic/stream_protocol.hpp>

namespace glovebox::net {

// One socket type for TCP and Unix streams, so that templates over it are compiled once.
using NativeSocket = boost::asio::generic::stream_protocol::socket;

// One try at moving bytes, which never waits.
struct Transfer {
  std::size_t bytes = 0;
  boost::system::error_code problem;  // would_block: try again when the socket is as `wait` says
  NativeSocket::wait_type wait = NativeSocket::wait_read;
};

// TLS, between a socket's users and its descriptor. No call waits. It is not asio::ssl, whose own buffers add
// 70 kB to every connection.
class Layer {
 public:
  virtual ~Layer() = default;

  virtual Transfer read(boost::asio::mutable_buffer block, bool only_peeks) = 0;
  virtual Transfer write(boost::asio::const_buffer bytes) = 0;
  // Whether it holds bytes that the descriptor no longer shows.
  [[nodiscard]] virtual bool has_unread() const = 0;
  virtual void send_close_notify() = 0;
};

// What the copies of a Socket share. read() and write() go through the layer if there is one, and never wait.
struct Socket::State {
  explicit State(const Executor& executor) : native(executor) {}

  Transfer read(boost::asio::mutable_buffer block, bool only_peeks = false);
  Transfer write(boost::asio::const_buffer bytes);

  NativeSocket native;
  std::unique_ptr<Layer> layer;     // null for plain bytes
  std::function<bool()> may_write;  // null for always
  bool timed_out = false;
  bool reads_timed_out = false;
};

}  // namespace glovebox::net

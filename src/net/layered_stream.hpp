#pragma once

#include <boost/asio/compose.hpp>
#include <boost/asio/post.hpp>
#include <boost/beast/core/buffers_range.hpp>
#include <boost/beast/websocket/teardown.hpp>

#include "socket_state.hpp"

namespace glovebox::net {

// Adapts a Socket, with or without TLS, to Beast's AsyncStream. The socket's state must outlive it.
class LayeredStream {
 public:
  using executor_type = Executor;  // NOLINT(readability-identifier-naming): Asio's name

  explicit LayeredStream(Socket::State& socket) : socket_(socket) {}

  Executor get_executor() { return socket_.native.get_executor(); }
  NativeSocket& next_layer() { return socket_.native; }

  template <typename Buffers, typename Handler>
  void async_read_some(const Buffers& buffers, Handler&& handler) {
    if (!socket_.layer) return socket_.native.async_read_some(buffers, std::forward<Handler>(handler));
    repeat([&socket = socket_, block = first_of(buffers)] { return socket.read(block); }, handler);
  }

  template <typename Buffers, typename Handler>
  void async_write_some(const Buffers& buffers, Handler&& handler) {
    if (!socket_.layer) return socket_.native.async_write_some(buffers, std::forward<Handler>(handler));
    repeat([&socket = socket_, bytes = first_of(buffers)] { return socket.write(bytes); }, handler);
  }

 private:
  template <typename Buffers>
  static boost::beast::buffers_type<Buffers> first_of(const Buffers& buffers) {
    for (const auto buffer : boost::beast::buffers_range_ref(buffers)) {
      if (buffer.size() > 0) return buffer;
    }
    return {};
  }

  // The first try is posted, as a handler must never run inside the call that was given it.
  template <typename Handler>
  void repeat(std::function<Transfer()> attempt, Handler& handler) {
    auto step = [&native = socket_.native, attempt = std::move(attempt), has_begun = false](
                    auto& self, boost::system::error_code problem = {}) mutable {
      if (!std::exchange(has_begun, true)) return boost::asio::post(std::move(self));
      const Transfer moved = problem ? Transfer{.problem = problem} : attempt();
      if (moved.problem == boost::asio::error::would_block)
        return native.async_wait(moved.wait, std::move(self));
      self.complete(moved.problem, moved.bytes);
    };
    boost::asio::async_compose<Handler, void(boost::system::error_code, std::size_t)>(
        std::move(step), handler, socket_.native);
  }

  Socket::State& socket_;
};

template <typename Handler>
void async_teardown(boost::beast::role_type role, LayeredStream& stream, Handler&& handler) {
  boost::beast::websocket::async_teardown(role, stream.next_layer(), std::forward<Handler>(handler));
}

}  // namespace glovebox::net

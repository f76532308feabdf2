#include "glovebox/net/websocket.hpp"

#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>
#include <boost/beast/core/buffers_to_string.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/websocket/stream.hpp>
#include <deque>

#include "glovebox/base/error.hpp"
#include "layered_stream.hpp"

namespace glovebox::net {
namespace asio = boost::asio;
namespace websocket = boost::beast::websocket;

struct WebSocket::State {
  explicit State(Socket connected) : socket(std::move(connected)), stream(socket.state()) {
    stream.read_message_max(kMaxMessageBytes);
    stream.auto_fragment(false);
  }

  Socket socket;
  websocket::stream<LayeredStream, false> stream;
  std::deque<std::string> outbox;
  std::size_t queued_bytes = 0;
  bool has_overflowed = false;
  Signal emptied;
};

namespace {

Task<> write_outbox(std::shared_ptr<WebSocket::State> state) {
  while (!state->outbox.empty()) {
    const auto bytes = asio::buffer(std::as_const(state->outbox.front()));
    boost::system::error_code ignored;  // the reader reports a broken connection
    co_await state->stream.async_write(bytes, asio::redirect_error(asio::use_awaitable, ignored));
    state->queued_bytes -= bytes.size();
    state->outbox.pop_front();
  }
  state->emptied.notify();
}

void throw_if_refused(const boost::system::error_code& problem) {
  if (problem) throw Error(ErrorCode::kIoError, "The WebSocket handshake failed: " + problem.message());
}

}  // namespace

Task<WebSocket> WebSocket::accept(Socket socket, HttpHead request) {
  auto state = std::make_shared<State>(std::move(socket));
  websocket::request_type upgrade(boost::beast::http::string_to_verb(request.method), request.target, 11);
  for (const auto& [name, value] : request.headers) upgrade.insert(name, value);
  boost::system::error_code problem;
  co_await state->stream.async_accept(upgrade, asio::redirect_error(asio::use_awaitable, problem));
  throw_if_refused(problem);
  co_return WebSocket(std::move(state));
}

Task<WebSocket> WebSocket::connect(Socket socket, std::string target, Headers headers) {
  auto state = std::make_shared<State>(std::move(socket));
  state->stream.set_option(websocket::stream_base::decorator([headers](websocket::request_type& request) {
    for (const auto& [name, value] : headers) request.set(name, value);
  }));
  boost::system::error_code problem;
  co_await state->stream.async_handshake("localhost", target,
                                         asio::redirect_error(asio::use_awaitable, problem));
  throw_if_refused(problem);
  co_return WebSocket(std::move(state));
}

Task<std::optional<std::string>> WebSocket::read() const {
  const auto state = state_;
  boost::beast::flat_buffer buffer;
  boost::system::error_code problem;
  co_await state->stream.async_read(buffer, asio::redirect_error(asio::use_awaitable, problem));
  if (problem == websocket::error::message_too_big) state->has_overflowed = true;
  if (problem) co_return std::nullopt;
  co_return boost::beast::buffers_to_string(buffer.data());
}

void WebSocket::limit_messages(std::size_t bytes) const {
  state_->stream.read_message_max(bytes);
}

bool WebSocket::has_overflowed() const {
  return state_->has_overflowed;
}

void WebSocket::send(std::string message) const {
  if (state_->queued_bytes + message.size() > kMaxQueuedBytes) return close();
  state_->queued_bytes += message.size();
  state_->outbox.push_back(std::move(message));
  if (state_->outbox.size() == 1) spawn(state_->socket.executor(), write_outbox(state_));
}

Task<> WebSocket::flush(Deadline deadline) const {
  if (!state_->outbox.empty()) co_await state_->emptied.wait(deadline);
}

void WebSocket::close() const {
  state_->socket.close();
}

}  // namespace glovebox::net

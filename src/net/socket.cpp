#include "glovebox/net/socket.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <netinet/tcp.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/local/stream_protocol.hpp>
#include <boost/asio/posix/stream_descriptor.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "glovebox/base/error.hpp"
#include "socket_state.hpp"

namespace glovebox::net {
namespace asio = boost::asio;

namespace {

using Endpoint = asio::generic::stream_protocol::endpoint;

Descriptor new_socket(int family) {
  Descriptor socket(::socket(family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0));
  if (socket.get() < 0) throw errno_error("Cannot make a socket");
  return socket;
}

void set_option(int socket, int level, int option, int value = 1) {
  ::setsockopt(socket, level, option, &value, sizeof value);
}

Endpoint tcp_endpoint(const HostPort& server) {
  boost::system::error_code problem;
  const auto address = asio::ip::make_address(server.host, problem);
  if (problem) throw Error(ErrorCode::kIoError, server.host + " is not an IP address");
  return asio::ip::tcp::endpoint(address, server.port);
}

// A socket's path stops at 107 bytes, so it is named through a descriptor of its folder.
Endpoint local_endpoint(const Descriptor& folder, const std::filesystem::path& path) {
  return asio::local::stream_protocol::endpoint(
      fmt::format("/proc/self/fd/{}/{}", folder.get(), path.filename().string()));
}

void close_at(Timer& timer, Deadline deadline, const Socket& socket) {
  timer.set(deadline, [&socket] {
    socket.state().timed_out = true;
    socket.close();
  });
}

void throw_if_failed(const Socket& socket, const boost::system::error_code& problem) {
  if (socket.state().timed_out) throw Error(ErrorCode::kTimeout, "The connection timed out");
  if (problem) throw Error(ErrorCode::kIoError, problem.message());
}

Task<> wait_until_ready(Socket socket, NativeSocket::wait_type direction, Deadline deadline) {
  const bool reads = direction == NativeSocket::wait_read;
  if (const auto& layer = socket.state().layer; reads && layer && layer->has_unread()) co_return;
  std::optional<Timer> limit;
  if (deadline != kNever && reads)
    limit.emplace(socket.executor()).set(deadline, [&socket] { socket.time_out_reads(); });
  if (deadline != kNever && !reads) close_at(limit.emplace(socket.executor()), deadline, socket);
  boost::system::error_code problem;
  co_await socket.state().native.async_wait(direction, asio::redirect_error(asio::use_awaitable, problem));
  throw_if_failed(socket, problem);
}

// Not a coroutine, so that the block is on the stack: an idle connection holds no buffer.
std::optional<std::string> read_without_waiting(const Socket& socket, NativeSocket::wait_type& wait) {
  std::array<char, 65536> block;
  const Transfer got = socket.state().read(asio::buffer(block));
  wait = got.wait;
  if (got.problem == asio::error::would_block) return std::nullopt;
  if (got.problem != asio::error::eof) throw_if_failed(socket, got.problem);
  return std::string(block.data(), got.bytes);
}

Task<Socket> connect_to(Endpoint endpoint, Deadline deadline) {
  const Executor executor = co_await asio::this_coro::executor;
  const Socket socket(executor, new_socket(endpoint.protocol().family()));
  Timer limit(executor);
  close_at(limit, deadline, socket);
  boost::system::error_code problem;
  co_await socket.state().native.async_connect(endpoint, asio::redirect_error(asio::use_awaitable, problem));
  throw_if_failed(socket, problem);
  co_return socket;
}

}  // namespace

// The layer holds the descriptor's number, so it must not be used after a close: the number may be reused.
Transfer Socket::State::read(asio::mutable_buffer block, bool only_peeks) {
  if (layer && native.is_open()) return layer->read(block, only_peeks);
  Transfer got;
  got.bytes = native.receive(block, only_peeks ? NativeSocket::message_peek : 0, got.problem);
  return got;
}

Transfer Socket::State::write(asio::const_buffer bytes) {
  if (may_write && !may_write()) return {.problem = asio::error::connection_aborted};
  if (layer && native.is_open()) return layer->write(bytes);
  Transfer sent{.wait = NativeSocket::wait_write};
  sent.bytes = native.write_some(bytes, sent.problem);
  return sent;
}

Socket::Socket(const Executor& executor, Descriptor descriptor) : state_(std::make_shared<State>(executor)) {
  set_option(descriptor.get(), IPPROTO_TCP, TCP_NODELAY);  // a Unix socket refuses, which is fine
  state_->native.assign(asio::generic::stream_protocol(AF_UNSPEC, 0), descriptor.release());
  state_->native.non_blocking(true);
}

Task<std::string> Socket::read(Deadline deadline) const {
  const Socket self = *this;
  // Always waits first, so that a peer which never pauses cannot starve the loop.
  for (auto wait = NativeSocket::wait_read;;) {
    co_await wait_until_ready(self, wait, deadline);
    if (self.state().reads_timed_out) throw Error(ErrorCode::kTimeout, "The connection timed out");
    if (auto bytes = read_without_waiting(self, wait)) co_return std::move(*bytes);
  }
}

Task<> Socket::write(std::string_view bytes, Deadline deadline) const {
  const Socket self = *this;
  while (!bytes.empty()) {
    const Transfer sent = self.state().write(asio::buffer(bytes));
    bytes.remove_prefix(sent.bytes);
    if (sent.problem == asio::error::would_block) {
      co_await wait_until_ready(self, sent.wait, deadline);
    } else {
      throw_if_failed(self, sent.problem);
    }
  }
}

Task<bool> Socket::wait_for_hang_up() const {
  const Socket self = *this;
  Transfer seen;
  do {
    co_await wait_until_ready(self, seen.wait, kNever);
    char next = 0;
    seen = self.state().read(asio::buffer(&next, 1), true);
  } while (seen.problem == asio::error::would_block);
  co_return seen.problem.failed();
}

void Socket::give_up_on_silence(std::chrono::seconds limit) const {
  const int socket = state_->native.native_handle();
  const int whole = static_cast<int>(limit.count());
  set_option(socket, SOL_SOCKET, SO_KEEPALIVE);
  set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, std::max(1, whole / 4));
  set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, std::max(1, whole / 10));
  set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, whole * 1000);
}

void Socket::write_only_while(std::function<bool()> condition) const {
  state_->may_write = std::move(condition);
}

void Socket::shutdown_send() const {
  if (state_->layer && state_->native.is_open()) state_->layer->send_close_notify();
  ::shutdown(state_->native.native_handle(), SHUT_WR);
}

void Socket::time_out_reads() const {
  state_->reads_timed_out = true;
  ::shutdown(state_->native.native_handle(), SHUT_RD);
}

std::string Socket::peer_address() const {
  asio::ip::tcp::endpoint peer;
  auto size = static_cast<socklen_t>(peer.capacity());
  if (::getpeername(state_->native.native_handle(), peer.data(), &size) != 0) return "";
  return peer.data()->sa_family == AF_UNIX ? "" : peer.address().to_string();
}

void Socket::cancel() const {
  if (state_->native.is_open()) state_->native.cancel();
}

void Socket::close() const {
  boost::system::error_code ignored;
  state_->native.close(ignored);
}

Executor Socket::executor() const {
  return state_->native.get_executor();
}

std::pair<Socket, Descriptor> socket_pair(const Executor& executor) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw errno_error("Cannot make a socket pair");
  }
  return {Socket(executor, Descriptor(ends[0])), Descriptor(ends[1])};
}

Task<Socket> connect_tcp(HostPort server, Deadline deadline) {
  co_return co_await connect_to(tcp_endpoint(server), deadline);
}

Task<Socket> connect_unix(std::filesystem::path path) {
  const Descriptor folder = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  co_return co_await connect_to(local_endpoint(folder, path), after(seconds(10)));
}

struct Listener::State {
  State(const Executor& executor, int descriptor) : socket(executor, descriptor) {}

  // Asio's own accept leaves close-on-exec off.
  std::optional<Socket> accept() {
    Descriptor peer(::accept4(socket.native_handle(), nullptr, nullptr, SOCK_CLOEXEC));
    if (peer.get() < 0) return std::nullopt;
    return Socket(socket.get_executor(), std::move(peer));
  }

  asio::posix::stream_descriptor socket;
};

Listener::Listener(const Executor& executor, Descriptor bound) {
  if (::listen(bound.get(), SOMAXCONN) != 0) throw errno_error("Cannot listen");
  state_ = std::make_shared<State>(executor, bound.release());
}

Listener Listener::tcp(const Executor& executor, const HostPort& address) {
  const Endpoint endpoint = tcp_endpoint(address);
  Descriptor socket = new_socket(endpoint.protocol().family());
  set_option(socket.get(), SOL_SOCKET, SO_REUSEADDR);
  if (::bind(socket.get(), endpoint.data(), endpoint.size()) != 0) {
    throw errno_error("Cannot listen on " + address.text());
  }
  return {executor, std::move(socket)};
}

Listener Listener::local(const Executor& executor, const std::filesystem::path& path) {
  const Descriptor folder = open_file(path.parent_path(), O_PATH | O_DIRECTORY);
  const Endpoint endpoint = local_endpoint(folder, path);
  Descriptor socket = new_socket(AF_UNIX);
  if (::bind(socket.get(), endpoint.data(), endpoint.size()) != 0 || ::chmod(path.c_str(), 0666) != 0) {
    throw errno_error("Cannot listen on " + path.string());
  }
  return {executor, std::move(socket)};
}

Task<std::optional<Socket>> Listener::accept() const {
  const auto state = state_;
  while (state->socket.is_open()) {
    boost::system::error_code closed;
    co_await state->socket.async_wait(asio::posix::stream_descriptor::wait_read,
                                      asio::redirect_error(asio::use_awaitable, closed));
    if (auto peer = state->accept()) co_return peer;
    if (errno == EMFILE || errno == ENFILE) co_await sleep_for(seconds(0.05));
  }
  co_return std::nullopt;
}

std::optional<Socket> Listener::accept_now() const {
  return state_->accept();
}

std::uint16_t Listener::port() const {
  asio::ip::tcp::endpoint endpoint;
  auto size = static_cast<socklen_t>(endpoint.capacity());
  ::getsockname(state_->socket.native_handle(), endpoint.data(), &size);
  return endpoint.port();
}

Executor Listener::executor() const {
  return state_->socket.get_executor();
}

void Listener::close() const {
  if (state_->socket.is_open()) state_->socket.close();
}

}  // namespace glovebox::net

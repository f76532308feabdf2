#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/files.hpp"
#include "glovebox/base/url.hpp"

namespace glovebox::net {

// A handle to a TCP or Unix stream; copies share it. One read and one write may be under way at a time.
// Failures are Errors with the code "io_error", or "timeout" when a deadline passed. After a read times out,
// all later reads fail. A write that times out closes the socket.
class Socket {
 public:
  struct State;

  Socket(const Executor& executor, Descriptor descriptor);

  // Some bytes, or none at the end of the stream.
  [[nodiscard]] Task<std::string> read(Deadline deadline = kNever) const;
  [[nodiscard]] Task<> write(std::string_view bytes, Deadline deadline = kNever) const;

  // Waits until there is something to read, and says whether that is the end of the stream.
  [[nodiscard]] Task<bool> wait_for_hang_up() const;

  // The peer's IP address, or nothing for a Unix socket.
  [[nodiscard]] std::string peer_address() const;

  // Makes a TCP stream fail once its peer has, for this long, answered no keep-alive or accepted no data.
  void give_up_on_silence(std::chrono::seconds limit) const;

  // From now on, a write fails if the condition is false at that moment.
  void write_only_while(std::function<bool()> condition) const;
  void shutdown_send() const;
  // Makes reads fail as if their deadline had passed.
  void time_out_reads() const;
  void cancel() const;
  void close() const;

  [[nodiscard]] Executor executor() const;
  [[nodiscard]] State& state() const { return *state_; }

 private:
  std::shared_ptr<State> state_;
};

// Makes a new connection to one server.
using Connector = std::function<Task<Socket>()>;

// Our end of a connected pair, and the end to give to a child process.
std::pair<Socket, Descriptor> socket_pair(const Executor& executor);

// `server.host` must be an IP address, so that what was checked is what is reached.
Task<Socket> connect_tcp(HostPort server, Deadline deadline);
Task<Socket> connect_unix(std::filesystem::path path);

// A handle to a listening TCP or Unix socket; copies share it. Accepted sockets are close-on-exec.
class Listener {
 public:
  static Listener tcp(const Executor& executor, const HostPort& address);
  // The folder's path may be of any length. Whoever can reach the socket may connect.
  static Listener local(const Executor& executor, const std::filesystem::path& path);

  // Nothing once it is closed.
  [[nodiscard]] Task<std::optional<Socket>> accept() const;
  // One that is connected already, without waiting.
  [[nodiscard]] std::optional<Socket> accept_now() const;
  [[nodiscard]] std::uint16_t port() const;
  [[nodiscard]] Executor executor() const;
  void close() const;

 private:
  struct State;
  Listener(const Executor& executor, Descriptor bound);

  std::shared_ptr<State> state_;
};

}  // namespace glovebox::net

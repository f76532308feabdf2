#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/net/socket.hpp"

namespace glovebox::net {

// Header fields, in the order added. Names compare without case, and no value holds a line break or a NUL.
class Headers {
 public:
  [[nodiscard]] std::optional<std::string> find(std::string_view name) const;
  [[nodiscard]] std::string get(std::string_view name) const { return find(name).value_or(""); }
  // Line breaks in a value become spaces, so that it cannot start another field.
  void add(std::string_view name, std::string_view value);
  void set(std::string_view name, std::string_view value);
  void erase(std::string_view name);

  [[nodiscard]] auto begin() const { return fields_.begin(); }
  [[nodiscard]] auto end() const { return fields_.end(); }

 private:
  std::vector<std::pair<std::string, std::string>> fields_;
};

// All of a request or a response that comes before its body.
struct HttpHead {
  std::string method;
  std::string target;
  int status = 0;
  Headers headers;
  bool is_http_1_0 = false;
  bool keep_alive = true;
  std::optional<std::uint64_t> content_length;

  [[nodiscard]] std::string_view path() const;
  // The credential of "<field>: Bearer <credential>", or nothing.
  [[nodiscard]] std::string bearer(std::string_view field) const;
};

std::string request_text(const HttpHead& head);
std::string response_text(int status, const Headers& headers);

// Reads HTTP/1 messages from a socket, one at a time. It bounds a head's size and never holds a whole body.
// Throws an Error: invalid_request, too_large, io_error or timeout.
class HttpReader {
 public:
  static constexpr std::uint32_t kMaxHeadBytes = 64 * 1024;
  static constexpr auto kHeadLimit = std::chrono::seconds(10);

  explicit HttpReader(Socket socket);
  HttpReader(HttpReader&&) noexcept;
  ~HttpReader();

  // Nothing if the peer closed between requests, or began none by the deadline. From its first byte, a head
  // has kHeadLimit to arrive.
  Task<std::optional<HttpHead>> read_request(Deadline deadline);
  Task<HttpHead> read_response(Deadline deadline);

  // The next piece of the body, or none at its end.
  Task<std::string> read_body_part(Deadline deadline);
  [[nodiscard]] bool body_is_read() const;

  // Bytes received but not parsed, for a caller that takes over the socket.
  std::string take_buffered();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace glovebox::net

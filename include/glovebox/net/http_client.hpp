#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "glovebox/net/http.hpp"

namespace glovebox::net {

struct HttpCall {
  std::string method = "GET";
  std::string url;                    // with a Unix socket, only its path and query count
  std::filesystem::path unix_socket;  // empty for TCP
  Headers headers;
  std::string body;
  // In place of `body`: this gives the next bytes, up to so many. Fewer in all make the call fail.
  std::function<std::string(std::size_t most)> read_body;
  std::int64_t streamed_bytes = 0;
  Duration idle_limit = seconds(60);  // the longest silence
  std::stop_token stop;
  std::string proxy;              // "host:port" of an HTTP proxy, or empty
  std::string proxy_credentials;  // "user:password", or empty
  std::filesystem::path ca_file;  // trusted beside the system's own
  bool trusts_only_ca_file = false;
  // Not HTTP/2, under which a call that timed out leaves its dead connection to the next.
  bool needs_own_connection = false;
};

// A response whose head has arrived. Destroying it ends the transfer.
class HttpStream {
 public:
  virtual ~HttpStream() = default;

  [[nodiscard]] virtual const HttpHead& head() const = 0;
  // The next piece of the body, or none at its end.
  virtual Task<std::string> read() = 0;

  // Throws too_large past the limit.
  Task<std::string> read_all(std::size_t limit);
};

// Failures are Errors with the code "timeout" for silence, and otherwise "io_error".
class HttpClient {
 public:
  virtual ~HttpClient() = default;
  virtual Task<std::unique_ptr<HttpStream>> send(HttpCall call) = 0;
};

// For one server, with a new connection for each call. It keeps libcurl out of the agent.
std::unique_ptr<HttpClient> make_local_client(Connector connect);

// libcurl, with TLS and reused connections. It follows no redirect, and ignores proxy variables.
std::unique_ptr<HttpClient> make_curl_client(const Executor& executor);

}  // namespace glovebox::net

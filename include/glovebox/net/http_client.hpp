#pragma once

#include <filesystem>
#include <memory>
#include <stop_token>
#include <string>

#include "glovebox/net/http.hpp"

namespace glovebox::net {

// One request, and how to send it. It owns its data, so it may outlive the code that made it.
struct HttpCall {
  std::string method = "GET";
  std::string url;                    // with a Unix socket, only its path and query count
  std::filesystem::path unix_socket;  // empty for TCP
  Headers headers;
  std::string body;
  // Streams a body in place of `body`: each call returns at most `most` further bytes. The request fails if
  // they end before `streamed_bytes`.
  std::function<std::string(std::size_t most)> read_body;
  std::int64_t streamed_bytes = 0;
  Duration idle_limit = seconds(60);  // the longest silence
  std::stop_token stop;
  std::string proxy;              // "host:port" of an HTTP proxy, or empty
  std::string proxy_credentials;  // "user:password", or empty
  std::string address;            // "address:port" to connect to in place of the URL's server, or empty
  std::filesystem::path ca_file;  // trusted beside the system's own
  bool trusts_only_ca_file = false;
  // Turns off HTTP/2, under which the next call would reuse the dead connection of one that timed out.
  bool needs_own_connection = false;
  std::string aws_scope;        // to sign it with AWS's version 4, as libcurl spells that; or empty
  std::string aws_credentials;  // "access key:secret key"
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

// Sends requests, and returns a response of any status once its head has arrived. Failures are Errors with
// the code "timeout" for silence, and otherwise "io_error".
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

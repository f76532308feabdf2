#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "glovebox/net/socket.hpp"

struct ssl_ctx_st;

namespace glovebox::net {

// A server's certificate with the key that matches it, for TLS 1.2 and 1.3.
class TlsIdentity {
 public:
  // Both are PEM, and the server's own certificate comes first. Throws invalid_request with the cause.
  TlsIdentity(const std::string& certificates, const std::string& key);
  // A new key with a self-signed certificate. Clients know it by its fingerprint.
  static TlsIdentity make_up();

  // Makes an accepted socket speak TLS from now on. The socket may outlive this identity.
  void secure(const Socket& socket) const;
  [[nodiscard]] std::int64_t expires_ms() const { return expires_ms_; }
  // The SHA-256 of the certificate, in hex.
  [[nodiscard]] std::string fingerprint() const;

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::int64_t expires_ms_ = 0;
};

// A TLS 1.3 client that trusts one certificate, whatever its names and dates.
class TlsPin {
 public:
  explicit TlsPin(std::string fingerprint);
  TlsPin(const TlsPin&) = delete;
  TlsPin& operator=(const TlsPin&) = delete;

  // Ends once the server has shown that certificate. Throws io_error otherwise.
  [[nodiscard]] Task<> secure(Socket socket, Deadline deadline) const;

 private:
  std::string fingerprint_;
  std::shared_ptr<ssl_ctx_st> context_;
};

}  // namespace glovebox::net

#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "glovebox/common/net/socket.hpp"

struct ssl_ctx_st;

namespace glovebox::net {

// A server's certificate and key, for TLS 1.2 and 1.3.
class TlsIdentity {
 public:
  // Both are PEM, and the server's own certificate comes first. Throws invalid_request with the cause.
  TlsIdentity(const std::string& certificates, const std::string& key);

  // From now on, the accepted socket speaks TLS. It may outlive this.
  void secure(const Socket& socket) const;
  [[nodiscard]] std::int64_t expires_ms() const { return expires_ms_; }

 private:
  std::shared_ptr<ssl_ctx_st> context_;
  std::int64_t expires_ms_ = 0;
};

}  // namespace glovebox::net

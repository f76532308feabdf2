#pragma once

#include "glovebox/net/tls.hpp"
#include "parts.hpp"

namespace glovebox::gateway {

// Null if the gateway speaks plain HTTP. Throws invalid_config with the files, the cause and the cure.
std::unique_ptr<net::TlsIdentity> read_tls_identity(const ServerConfig& server);

// Holds what SIGHUP reads again: the secrets, the gateway's certificate and the company's CA.
class Reloader {
 public:
  Reloader(Parts& parts, const Environment& environment, Secrets secrets);

  // Takes all the new values or, if one is bad, none. The log says which. No connection is touched.
  void reload();
  [[nodiscard]] const net::TlsIdentity* tls() const { return tls_.get(); }

  [[nodiscard]] const Secrets& secrets() const { return secrets_; }

 private:
  void take(std::unique_ptr<net::TlsIdentity> tls);

  Parts& parts_;
  const Environment& environment_;
  Secrets secrets_;
  std::unique_ptr<net::TlsIdentity> tls_;
};

}  // namespace glovebox::gateway

#pragma once

#include <functional>
#include <memory>
#include <string>

#include "glovebox/net/http_server.hpp"
#include "glovebox/net/tls.hpp"

namespace glovebox::gateway {

// One door on the port. Its claim is traded once for its token and certificates, and the token opens `serve`.
struct PortEntry {
  std::string claim;
  std::string token;
  std::string certificates;
  std::function<Task<>(net::HttpExchange&)> serve;
};

// One TLS port for the doors of all Pods, which serves nothing else. Its key is new at each start, as no
// sandbox outlives its gateway.
class DoorPort {
 public:
  DoorPort(net::Listener listener, std::size_t max_connections);

  [[nodiscard]] std::string fingerprint() const { return identity_.fingerprint(); }
  // Destroying the result removes the entry, and cuts its open requests.
  [[nodiscard]] std::unique_ptr<OnExit> add(PortEntry entry);

  struct Doors;

 private:
  net::TlsIdentity identity_ = net::TlsIdentity::make_up();
  std::shared_ptr<Doors> doors_;
  net::HttpServer server_;
};

}  // namespace glovebox::gateway

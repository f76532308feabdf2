#pragma once

#include <functional>
#include <memory>
#include <string>

#include "glovebox/net/http_server.hpp"
#include "glovebox/net/tls.hpp"

namespace glovebox::gateway {

// What a claim or a token leads to.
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
  // The entry holds until the result goes, which also cuts its requests.
  [[nodiscard]] std::unique_ptr<OnExit> add(PortEntry entry);

  struct Doors;

 private:
  net::TlsIdentity identity_ = net::TlsIdentity::make_up();
  std::shared_ptr<Doors> doors_;
  net::HttpServer server_;
};

}  // namespace glovebox::gateway

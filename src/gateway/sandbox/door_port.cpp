#include "glovebox/gateway/sandbox/door_port.hpp"

#include <map>

#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/sandbox/door_requests.hpp"

namespace glovebox::gateway {

struct DoorPort::Doors {
  struct Entry : PortEntry {
    std::stop_source removed;
    std::size_t requests = 0;  // under way
  };

  // By hash, so that the time of a look-up tells nothing of a secret.
  std::map<std::string, std::shared_ptr<Entry>> by_claim;
  std::map<std::string, std::shared_ptr<Entry>> by_token;
};

namespace {

net::HttpResponse trade_claim(DoorPort::Doors& doors, const net::HttpHead& request) {
  const auto claimed = doors.by_claim.extract(sha256(token_of(request)));
  if (!claimed)
    return door_error(Error(ErrorCode::kUnauthenticated, "This claim is unknown, or it has been used."));
  const PortEntry& entry = *claimed.mapped();
  return net::HttpResponse::json(200, {{"token", entry.token}, {"certificates", entry.certificates}});
}

Task<> serve_entry(std::shared_ptr<DoorPort::Doors::Entry> entry, net::HttpExchange& exchange) {
  ++entry->requests;
  const OnExit over([&entry] { --entry->requests; });
  const std::stop_callback on_removal(entry->removed.get_token(), [&exchange] { exchange.cut(); });
  co_await entry->serve(exchange);
}

Task<> serve_port_request(DoorPort::Doors& doors, net::HttpExchange& exchange) {
  const net::HttpHead& request = exchange.request();
  if (request.method == "POST" && request.target == door::pod::kClaimPath)
    return exchange.respond(trade_claim(doors, request));
  const auto found = doors.by_token.find(sha256(token_of(request)));
  if (found == doors.by_token.end())
    return exchange.respond(door_error(Error(ErrorCode::kUnauthenticated, "This is no sandbox's token.")));
  if (found->second->requests >= kMaxDoorConnections)
    return exchange.respond(
        door_error(Error(ErrorCode::kNoCapacity, "The sandbox has too many connections open.")));
  return serve_entry(found->second, exchange);
}

}  // namespace

DoorPort::DoorPort(net::Listener listener, std::size_t max_connections)
    : doors_(std::make_shared<Doors>()),
      server_(std::move(listener),
              {.handle = [doors = doors_](
                             net::HttpExchange& exchange) { return serve_port_request(*doors, exchange); },
               .refuse = door_error,
               .max_connections = max_connections,
               .prepare = [identity = identity_](const net::Socket& socket) { identity.secure(socket); }}) {}

std::unique_ptr<OnExit> DoorPort::add(PortEntry given) {
  const auto entry = std::make_shared<Doors::Entry>(Doors::Entry{std::move(given)});
  doors_->by_claim[sha256(entry->claim)] = entry;
  doors_->by_token[sha256(entry->token)] = entry;
  return std::make_unique<OnExit>([doors = doors_, entry] {
    doors->by_claim.erase(sha256(entry->claim));
    doors->by_token.erase(sha256(entry->token));
    entry->removed.request_stop();
  });
}

}  // namespace glovebox::gateway

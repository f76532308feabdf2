#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "glovebox/gateway/cluster/membership.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/net/http_server.hpp"
#include "glovebox/net/tls.hpp"
#include "glovebox/net/websocket.hpp"

namespace glovebox::gateway {

// Talks to the other replicas, on the port that they serve the API on. Every connection is TLS, to the
// certificate that the database names, and shows a token that only a holder of the storage key can make.
class Peers {
 public:
  using Handler = std::function<Task<Json>(std::string sender, Json request)>;

  Peers(Executor executor, Membership& members, const Sealer& sealer);

  // A handler's Error reaches the replica that asked.
  void on(const std::string& name, Handler handler) { handlers_[name] = std::move(handler); }
  // Throws io_error if that replica cannot be reached, or is no member any more. It may have done it even so.
  Task<Json> ask(std::string replica_id, std::string name, Json request, Deadline deadline = kNever);
  // The answers of the replicas that can own sessions. One that fails or is slow is left out.
  Task<std::vector<Json>> ask_all(std::string name, Json request);
  // Waits for no answer, and may be lost.
  void tell(const std::string& replica_id, const std::string& name, Json request);
  // Has every replica read the roll and the keys now.
  Task<> announce_change();

  // A connection for a request that this replica passes on. Throws io_error.
  Task<net::Socket> connect(std::string replica_id);
  // Marks a request as passed on for a client. forwarded_for() gives that address, and only from a replica.
  void sign(net::Headers& headers, const std::string& client_address) const;
  [[nodiscard]] std::optional<std::string> forwarded_for(const net::Headers& headers) const;

  // The certificate that it shows on a port without TLS of its own.
  [[nodiscard]] std::string fingerprint() const;
  [[nodiscard]] bool is_for_peers(const net::HttpHead& request) const;
  Task<> serve(net::HttpExchange& exchange);
  [[nodiscard]] int links_served() const { return links_served_; }
  // Answers what it was asked, for a moment, and closes every link.
  Task<> stop();

 private:
  struct Link;

  std::shared_ptr<Link> link_to(const std::string& replica_id);
  void send(const std::shared_ptr<Link>& link, const Json& line);
  void take(const std::shared_ptr<Link>& link, Json line);
  Task<> open(std::shared_ptr<Link> link);
  Task<> listen(std::shared_ptr<Link> link, net::WebSocket socket);
  Task<> answer(std::shared_ptr<Link> link, Json message);
  Task<> ask_one_of_all(std::string replica_id, const std::string& name, const Json& request,
                        std::vector<Json>& answers);
  Task<Json> refresh_roll();
  void close(const std::shared_ptr<Link>& link);

  Executor executor_;
  Membership& members_;
  std::string token_;
  std::optional<net::TlsIdentity> identity_;
  std::map<std::string, Handler> handlers_;
  std::multimap<std::string, std::shared_ptr<Link>> links_;  // by replica; either end may have opened one
  int links_served_ = 0;
  int answering_ = 0;
  Deadline next_warning_;
};

// This gateway among its replicas. With SQLite there are none, and nothing here costs anything.
struct Cluster {
  Cluster(const Executor& executor, ReplicaStore* store, Duration lease, const Sealer& sealer)
      : members(store, lease), peers(executor, members, sealer) {}

  Membership members;
  Peers peers;
};

}  // namespace glovebox::gateway

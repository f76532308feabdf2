#pragma once

#include "reloading.hpp"

// A gateway's life among the replicas of one PostgreSQL.
namespace glovebox::gateway {

// Throws invalid_config unless it has the secrets that the others have.
Task<> require_same_secrets(Parts& parts, const Reloader& reloader);
// Joins, and keeps its lease and tends to lost replicas' work until `leaving`. `port` is the one it listens
// on.
Task<> join_replicas(Parts& parts, const Reloader& reloader, std::uint16_t port, std::stop_token leaving);
// Hands its sessions over, and then finishes the requests that it has, wherever their sessions went.
Task<> drain_replica(Parts& parts, net::HttpServer& server, Deadline deadline, std::stop_token hurry);
// Call it after `leaving`.
Task<> leave_replicas(Parts& parts);

}  // namespace glovebox::gateway

#pragma once

#include "glovebox/gateway/access/caller.hpp"
#include "glovebox/gateway/access/key_ring.hpp"
#include "glovebox/gateway/config/crypto.hpp"

// A ticket stands for its caller in the address of one session's WebSocket, for a short time. Nothing is
// stored.
namespace glovebox::gateway {

std::string seal_ticket(const Caller& caller, const std::string& session_id, std::int64_t expires_ms,
                        const Sealer& sealer);
// Nothing unless it is a ticket for that session. Throws unauthenticated if it has expired, or its key is
// gone.
std::optional<Caller> open_ticket(const std::string& ticket, const std::string& session_id,
                                  const Sealer& sealer, const KeyRing& keys);

}  // namespace glovebox::gateway

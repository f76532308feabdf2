#pragma once

#include "../seals.hpp"
#include "connection.hpp"

// The session store's queries on browsers' states, their parts, and the copies that profiles have.
namespace glovebox::gateway {

void put_browser_state(Connection& db, const Seals& seals, const SessionRecord& session,
                       const Changes& changes);
// Reads the session's own state into `memory`, or else its profile's.
void read_browser_state(Connection& db, const Seals& seals, const SessionRecord& session,
                        SessionMemory& memory);

// Whether the session would start from a profile's state that has parts.
bool starts_from_profile_parts(Connection& db, SessionKey session);
// Makes the session a holder of those parts, so that they last when another session saves to the profile.
void adopt_profile_parts(Connection& db, SessionKey session);

void put_part(Connection& db, const Seals& seals, const SessionRecord& session, std::int64_t number,
              std::string_view bytes);
std::optional<std::string> find_part(Connection& db, const Seals& seals, const SessionRecord& session,
                                     std::int64_t number);

}  // namespace glovebox::gateway

#pragma once

#include "database.hpp"
#include "glovebox/gateway/store/records.hpp"

// A session is erased in two steps, as one commit for all of a large one would hold up every other session.
namespace glovebox::gateway {

// From here on no caller finds it, and it counts towards nobody's storage.
void mark_erased(Connection& db, SessionKey session);
// Deletes its rows, in commits of a few milliseconds each.
Task<> erase_marked(Database& database, SessionKey session);
// The same for all that are marked, such as those that a crash left.
Task<> erase_all_marked(Database& database);
// Repeats a DELETE of some rows, which takes one value and returns a number for each, until it finds none.
Task<> erase_in_slices(Database& database, const char* statement, std::int64_t value);

}  // namespace glovebox::gateway

#pragma once

#include <vector>

#include "connection.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

void add_journal_row(Connection& db, SessionKey session, const JournalRow& row);
// As SessionMemory::journal.
std::vector<JournalRow> journal_for_agent(Connection& db, SessionKey session);

}  // namespace glovebox::gateway

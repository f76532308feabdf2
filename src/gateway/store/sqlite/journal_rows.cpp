#include "journal_rows.hpp"

#include <set>

#include "glovebox/protocol/journal.hpp"

namespace glovebox::gateway {
namespace {

std::string entry_at(Connection& db, std::int64_t key) {
  Rows row = db.query("SELECT entry FROM journal WHERE key = ?", key);
  return row.next() ? row.text(0) : "";
}

// An entry that is small, or older than the table of gists, has none there.
std::string gist_at(Connection& db, std::int64_t key) {
  if (Rows row = db.query("SELECT gist FROM journal_gists WHERE key = ?", key); row.next())
    return row.text(0);
  return gist_of_stored(entry_at(db, key));
}

}  // namespace

void add_journal_row(Connection& db, SessionKey session, const JournalRow& row) {
  db.run("INSERT INTO journal VALUES (NULL, ?, ?, ?, ?, ?)", session, row.turn_id, row.kind, row.call_id,
         row.entry);
  if (!row.gist.empty()) db.run("INSERT INTO journal_gists VALUES (?, ?)", db.last_inserted_key(), row.gist);
}

std::vector<JournalRow> journal_for_agent(Connection& db, SessionKey session) {
  std::vector<JournalRow> journal;
  std::vector<std::int64_t> keys;
  std::set<std::string> turns_with_model;
  std::size_t last_compaction = 0;
  for (Rows rows = db.query("SELECT key, turn_id, kind, call_id FROM journal WHERE session = ? ORDER BY key",
                            session);
       rows.next();) {
    keys.push_back(rows.integer(0));
    const JournalRow& row = journal.emplace_back(JournalRow{rows.text(1), rows.text(2), rows.text(3)});
    if (row.kind == journal::Compact::kName) last_compaction = journal.size() - 1;
    if (row.kind == journal::Compact::kName || row.kind == journal::Message::kName)
      turns_with_model.insert(row.turn_id);
  }
  for (std::size_t at = 0; at < journal.size(); ++at) {
    JournalRow& row = journal[at];
    // The last turn may have to go on.
    const bool is_needed = turns_with_model.contains(row.turn_id) || row.turn_id == journal.back().turn_id;
    row.entry = at >= last_compaction && is_needed ? entry_at(db, keys[at]) : gist_at(db, keys[at]);
  }
  return journal;
}

}  // namespace glovebox::gateway

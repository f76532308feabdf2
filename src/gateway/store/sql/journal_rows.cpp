#include "journal_rows.hpp"

#include <set>

#include "glovebox/protocol/journal.hpp"

namespace glovebox::gateway {
namespace {

// Whole entries or gists, for the keys in the JSON list ?1. Each comes with whether it is a gist already. An
// entry that is small, or older than the table of gists, has none there.
#define TEXTS_FOR(keys)                                                   \
  "SELECT j.key, coalesce(gist, entry), gist IS NOT NULL FROM journal j " \
  "LEFT JOIN journal_gists g ON g.key = j.key AND ?2 = 1 WHERE j.key IN (" keys ")"

void read_texts(Connection& db, const std::map<std::int64_t, JournalRow*>& rows_by_key, bool wants_gists) {
  if (rows_by_key.empty()) return;
  Json keys = Json::array();
  for (const auto& row : rows_by_key) keys.push_back(row.first);
  const Sql texts(TEXTS_FOR("SELECT value FROM json_each(?1)"),
                  TEXTS_FOR("SELECT CAST(value AS BIGINT) FROM json_array_elements_text(CAST(?1 AS json))"));
  for (Rows rows = db.query(texts, to_text(keys), wants_gists ? 1 : 0); rows.next();) {
    std::string& entry = rows_by_key.at(rows.integer(0))->entry;
    entry = rows.text(1);
    if (wants_gists && rows.integer(2) == 0) entry = gist_of_stored(entry);
  }
}

}  // namespace

void add_journal_row(Connection& db, SessionKey session, const JournalRow& row) {
  db.run("INSERT INTO journal (session, turn_id, kind, call_id, entry) VALUES (?, ?, ?, ?, ?)", session,
         row.turn_id, row.kind, row.call_id, row.entry);
  if (!row.gist.empty())
    db.run("INSERT INTO journal_gists SELECT max(key), ?2 FROM journal WHERE session = ?1", session,
           row.gist);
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
  std::map<std::int64_t, JournalRow*> whole;
  std::map<std::int64_t, JournalRow*> as_gists;
  for (std::size_t at = 0; at < journal.size(); ++at) {
    JournalRow& row = journal[at];
    // The last turn may have to go on.
    const bool is_needed = turns_with_model.contains(row.turn_id) || row.turn_id == journal.back().turn_id;
    (at >= last_compaction && is_needed ? whole : as_gists)[keys[at]] = &row;
  }
  read_texts(db, whole, false);
  read_texts(db, as_gists, true);
  return journal;
}

}  // namespace glovebox::gateway

#include "glovebox/gateway/store/recording_store.hpp"

#include "connection.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {

// It also labels what is sealed, which binds that to its caller and site.
std::string RecordingStore::digest_of(const RecordingKey& key) const {
  return to_hex(sealer_.digest(to_text({"recording", key.caller.key_id, key.caller.subject, key.site,
                                        key.pattern, key.context, key.instructions})));
}

void RecordingStore::put(NewRecording recording) {
  const std::string digest = digest_of(recording.key);
  const Json content = {{"pattern", recording.key.pattern}, {"script", std::move(recording.script)}};
  database_.write_later([caller = recording.key.caller, site = recording.key.site, digest,
                         sealed = sealer_.seal(to_text(content), digest)](Connection& db) {
    db.run(
        "INSERT INTO recordings VALUES (NULL, ?1, ?2, ?3, ?4, ?5, ?6, ?6, 0, ?7) "
        "ON CONFLICT DO UPDATE SET used_ms = ?6, sealed = ?7",
        new_id("rec"), caller.key_id, caller.subject, site, digest, now_ms(), Blob{sealed});
    db.run(
        "DELETE FROM recordings WHERE key IN (SELECT key FROM recordings WHERE key_id = ? AND subject = ? "
        "ORDER BY used_ms DESC LIMIT -1 OFFSET ?)",
        caller.key_id, caller.subject, kMostForCaller);
  });
}

Task<Json> RecordingStore::use(RecordingKey key) {
  const std::string digest = digest_of(key);
  Json script;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(
        "UPDATE recordings SET used_ms = ?, uses = uses + 1 "
        "WHERE key_id = ? AND subject = ? AND site = ? AND digest = ? RETURNING recording_id, sealed",
        now_ms(), key.caller.key_id, key.caller.subject, key.site, digest);
    if (!rows.next()) return;
    script = member(Json::parse(sealer_.open(rows.text(1), digest).value_or("null")), "script");
    if (script.is_object()) script["recording_id"] = rows.text(0);
  };
  co_await database_.write(job);
  co_return script;
}

Task<std::vector<Recording>> RecordingStore::list(CallerId caller, std::int64_t before, int limit) {
  std::vector<Recording> found;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(
        "SELECT key, recording_id, subject, site, created_ms, used_ms, uses, sealed, digest FROM recordings "
        "WHERE key_id = ? AND ? IN ('', subject) AND key < ? ORDER BY key DESC LIMIT ?",
        caller.key_id, caller.subject, before, limit);
    while (rows.next()) {
      found.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.text(3), rows.integer(4),
                       rows.integer(5), rows.integer(6),
                       Json::parse(sealer_.open(rows.text(7), rows.text(8)).value_or("null"))});
    }
  };
  co_await database_.read(job);
  co_return found;
}

Task<bool> RecordingStore::erase(CallerId caller, std::string recording_id) {
  bool found = false;
  const Database::Job job = [&](Connection& db) {
    found = db.query(
                  "DELETE FROM recordings WHERE recording_id = ? AND key_id = ? AND ? IN ('', subject) "
                  "RETURNING 1",
                  recording_id, caller.key_id, caller.subject)
                .next();
  };
  co_await database_.write(job);
  if (found) co_await database_.empty_log();
  co_return found;
}

Task<int> RecordingStore::erase_unused_since(std::int64_t unix_ms) {
  int erased = 0;
  const Database::Job job = [&](Connection& db) {
    for (Rows rows = db.query("DELETE FROM recordings WHERE used_ms < ? RETURNING 1", unix_ms); rows.next();)
      ++erased;
  };
  co_await database_.write(job);
  co_return erased;
}

}  // namespace glovebox::gateway

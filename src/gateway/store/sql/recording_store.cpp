#include "glovebox/base/ids.hpp"
#include "stores.hpp"

#define SELECT_RECORDINGS \
  "SELECT key, recording_id, subject, site, created_ms, used_ms, uses, digest, sealed FROM recordings "

namespace glovebox::gateway {
namespace {

class SqlRecordingStore final : public RecordingStore {
 public:
  SqlRecordingStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  void put(NewRecording recording) override {
    const std::string digest = seals_.digest_of(recording.key);
    database_.write_later([caller = recording.key.caller, site = recording.key.site, digest,
                           sealed = seals_.seal_recording(digest, recording)](Connection& db) {
      db.run(
          "INSERT INTO recordings (recording_id, key_id, subject, site, digest, created_ms, used_ms, uses, "
          "sealed) "
          "VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?6, 0, ?7) "
          "ON CONFLICT (key_id, subject, site, digest) DO UPDATE SET used_ms = ?6, sealed = ?7",
          new_id("rec"), caller.key_id, caller.subject, site, digest, now_ms(), Blob{sealed});
      db.run(
          "DELETE FROM recordings WHERE key IN (SELECT key FROM recordings WHERE key_id = ? AND subject = ? "
          "ORDER BY used_ms DESC LIMIT 100 OFFSET ?)",
          caller.key_id, caller.subject, kMostForCaller);
    });
  }

  Task<Json> use(RecordingKey key) override {
    return database_.write([this, key = std::move(key)](Connection& db) {
      const std::string digest = seals_.digest_of(key);
      Rows rows = db.query(
          "UPDATE recordings SET used_ms = ?, uses = uses + 1 "
          "WHERE key_id = ? AND subject = ? AND site = ? AND digest = ? RETURNING recording_id, sealed",
          now_ms(), key.caller.key_id, key.caller.subject, key.site, digest);
      if (!rows.next()) return Json();
      Json script = member(seals_.open_recording(digest, rows.text(1)), "script");
      if (script.is_object()) script["recording_id"] = rows.text(0);
      return script;
    });
  }

  Task<std::vector<Recording>> on_site(CallerId caller, std::string site, int limit) override {
    return database_.read([=, this](Connection& db) {
      return recordings_in(db.query(
          SELECT_RECORDINGS "WHERE key_id = ? AND subject = ? AND site = ? ORDER BY used_ms DESC LIMIT ?",
          caller.key_id, caller.subject, site, limit));
    });
  }

  Task<std::vector<Recording>> list(CallerId caller, std::int64_t before, int limit) override {
    return database_.read([=, this](Connection& db) {
      return recordings_in(db.query(
          SELECT_RECORDINGS "WHERE key_id = ? AND ? IN ('', subject) AND key < ? ORDER BY key DESC LIMIT ?",
          caller.key_id, caller.subject, before, limit));
    });
  }

  Task<bool> erase(CallerId caller, std::string recording_id) override {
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

  Task<int> erase_unused_since(std::int64_t unix_ms) override {
    return database_.write([unix_ms](Connection& db) {
      Rows rows = db.query("DELETE FROM recordings WHERE used_ms < ? RETURNING 1", unix_ms);
      int erased = 0;
      while (rows.next()) ++erased;
      return erased;
    });
  }

 private:
  [[nodiscard]] std::vector<Recording> recordings_in(Rows rows) const {
    std::vector<Recording> found;
    while (rows.next()) {
      found.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.text(3), rows.integer(4),
                       rows.integer(5), rows.integer(6), seals_.open_recording(rows.text(7), rows.text(8))});
    }
    return found;
  }

  Database& database_;
  const Seals& seals_;
};

}  // namespace

std::unique_ptr<RecordingStore> make_sql_recording_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlRecordingStore>(database, seals);
}

}  // namespace glovebox::gateway

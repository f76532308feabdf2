#include "glovebox/gateway/store/profile_store.hpp"

#include "connection.hpp"

namespace glovebox::gateway {

Task<std::vector<ProfileRecord>> ProfileStore::list(CallerId caller, std::int64_t before, int limit) {
  std::vector<ProfileRecord> profiles;
  const Database::Job job = [&](Connection& db) {
    Rows rows = db.query(
        "SELECT key, subject, name, created_ms, updated_ms FROM profiles "
        "WHERE key_id = ? AND ? IN ('', subject) AND key < ? ORDER BY key DESC LIMIT ?",
        caller.key_id, caller.subject, before, limit);
    while (rows.next())
      profiles.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.integer(3), rows.integer(4)});
  };
  co_await database_.read(job);
  co_return profiles;
}

Task<bool> ProfileStore::erase(CallerId owner, std::string name) {
  bool found = false;
  const Database::Job job = [&](Connection& db) {
    found = db.query("DELETE FROM profiles WHERE key_id = ? AND subject = ? AND name = ? RETURNING 1",
                     owner.key_id, owner.subject, name)
                .next();
  };
  co_await database_.write(job);
  if (found) co_await database_.empty_log();
  co_return found;
}

}  // namespace glovebox::gateway

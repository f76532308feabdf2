#include "stores.hpp"

namespace glovebox::gateway {
namespace {

class SqlProfileStore final : public ProfileStore {
 public:
  explicit SqlProfileStore(Database& database) : database_(database) {}

  Task<std::vector<ProfileRecord>> list(CallerId caller, std::int64_t before, int limit) override {
    return database_.read([=](Connection& db) {
      std::vector<ProfileRecord> profiles;
      Rows rows = db.query(
          "SELECT key, subject, name, created_ms, updated_ms FROM profiles "
          "WHERE key_id = ? AND ? IN ('', subject) AND key < ? ORDER BY key DESC LIMIT ?",
          caller.key_id, caller.subject, before, limit);
      while (rows.next())
        profiles.push_back({rows.integer(0), rows.text(1), rows.text(2), rows.integer(3), rows.integer(4)});
      return profiles;
    });
  }

  Task<bool> erase(CallerId owner, std::string name) override {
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

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<ProfileStore> make_sql_profile_store(Database& database) {
  return std::make_unique<SqlProfileStore>(database);
}

}  // namespace glovebox::gateway

#include "stores.hpp"

namespace glovebox::gateway {
namespace {

class SqlKeyStore final : public KeyStore {
 public:
  explicit SqlKeyStore(Database& database) : database_(database) {}

  Task<std::vector<KeyRecord>> load() override {
    return database_.read([](Connection& db) {
      std::vector<KeyRecord> keys;
      Rows rows =
          db.query("SELECT key, key_id, terms, created_ms, hash, previous_hash, previous_until_ms FROM keys");
      while (rows.next()) {
        keys.push_back({rows.integer(0), rows.text(1), parse_own_json(rows.text(2)), rows.integer(3),
                        rows.text(4), rows.text(5), rows.integer(6)});
      }
      return keys;
    });
  }

  Task<std::int64_t> add(KeyRecord key) override {
    return database_.write([key = std::move(key)](Connection& db) {
      return db.number(
          "INSERT INTO keys (key_id, terms, created_ms, hash, previous_hash, previous_until_ms) "
          "VALUES (?, ?, ?, ?, '', 0) RETURNING key",
          key.key_id, to_text(key.terms), key.created_ms, key.hash);
    });
  }

  Task<> rotate(std::string key_id, std::string hash, std::int64_t previous_until_ms) override {
    return database_.write([=](Connection& db) {
      db.run("UPDATE keys SET previous_hash = hash, hash = ?, previous_until_ms = ? WHERE key_id = ?", hash,
             previous_until_ms, key_id);
    });
  }

  Task<> erase(std::string key_id) override {
    return database_.write([=](Connection& db) {
      db.run("DELETE FROM keys WHERE key_id = ?", key_id);
      // Nobody could approve these any more. Whoever claims one ends it.
      db.run(
          "UPDATE runs SET status = 'queued', revision = revision + 1 WHERE key_id = ? AND status = "
          "'waiting' AND batch = 0",
          key_id);
      db.run("UPDATE batches SET stop_status = 'cancelled', error = ? WHERE key_id = ? AND ended_ms = 0",
             to_text({{"code", ErrorCode::kKeyRevoked}, {"message", "The key was revoked."}}), key_id);
    });
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<KeyStore> make_sql_key_store(Database& database) {
  return std::make_unique<SqlKeyStore>(database);
}

}  // namespace glovebox::gateway

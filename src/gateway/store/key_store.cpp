#include "glovebox/gateway/store/key_store.hpp"

#include "connection.hpp"

namespace glovebox::gateway {

Task<std::vector<KeyRecord>> KeyStore::load() {
  std::vector<KeyRecord> keys;
  const Database::Job job = [&](Connection& db) {
    Rows rows =
        db.query("SELECT key, key_id, terms, created_ms, hash, previous_hash, previous_until_ms FROM keys");
    while (rows.next()) {
      keys.push_back({rows.integer(0), rows.text(1), Json::parse(rows.text(2)), rows.integer(3), rows.text(4),
                      rows.text(5), rows.integer(6)});
    }
  };
  co_await database_.read(job);
  co_return keys;
}

Task<std::int64_t> KeyStore::add(KeyRecord key) {
  const Database::Job job = [&](Connection& db) {
    db.run("INSERT INTO keys VALUES (NULL, ?, ?, ?, ?, '', 0)", key.key_id, to_text(key.terms),
           key.created_ms, key.hash);
    key.number = db.last_inserted_key();
  };
  co_await database_.write(job);
  co_return key.number;
}

Task<> KeyStore::rotate(std::string key_id, std::string hash, std::int64_t previous_until_ms) {
  return database_.write([=](Connection& db) {
    db.run("UPDATE keys SET previous_hash = hash, hash = ?, previous_until_ms = ? WHERE key_id = ?", hash,
           previous_until_ms, key_id);
  });
}

Task<> KeyStore::erase(std::string key_id) {
  return database_.write([=](Connection& db) { db.run("DELETE FROM keys WHERE key_id = ?", key_id); });
}

}  // namespace glovebox::gateway

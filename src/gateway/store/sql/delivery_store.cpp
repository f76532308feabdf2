#include "erasure.hpp"
#include "glovebox/base/ids.hpp"
#include "stores.hpp"

#define SELECT_DELIVERIES \
  "SELECT key, delivery_id, key_id, subject, status, due_ms, created_ms, attempts, sealed FROM deliveries "

namespace glovebox::gateway {
namespace {

class SqlDeliveryStore final : public DeliveryStore {
 public:
  SqlDeliveryStore(Database& database, const Seals& seals) : database_(database), seals_(seals) {}

  Task<std::vector<CallerId>> callers_with_due(std::int64_t now_ms) override {
    return database_.read([now_ms](Connection& db) {
      Rows rows = db.query(
          "SELECT key_id, subject FROM deliveries WHERE status = 'pending' AND due_ms <= ? "
          "GROUP BY subject, key_id ORDER BY min(due_ms)",
          now_ms);
      std::vector<CallerId> callers;
      while (rows.next()) callers.push_back({rows.text(0), rows.text(1)});
      return callers;
    });
  }

  Task<std::optional<Delivery>> claim(CallerId owner, std::int64_t now_ms, std::int64_t until_ms) override {
    return database_.write([=, this](Connection& db) {
      auto delivery = first_seen_by(
          owner,
          deliveries_in(db.query(
              SKIPPING_LOCKED(SELECT_DELIVERIES "WHERE status = 'pending' AND due_ms <= ? AND key_id = ? "
                                                "AND subject = ? ORDER BY due_ms, key LIMIT 1"),
              now_ms, owner.key_id, owner.subject)));
      if (delivery) db.run("UPDATE deliveries SET due_ms = ? WHERE key = ?", until_ms, delivery->key);
      return delivery;
    });
  }

  Task<> save(Delivery delivery) override {
    return database_.write([delivery = std::move(delivery)](Connection& db) {
      db.run("UPDATE deliveries SET status = ?, due_ms = ?, attempts = ? WHERE key = ?", delivery.status,
             delivery.due_ms, to_text(delivery.attempts), delivery.key);
    });
  }

  Task<std::optional<Delivery>> find(CallerId caller, std::string delivery_id) override {
    return database_.read([=, this](Connection& db) {
      return first_seen_by(caller,
                           deliveries_in(db.query(SELECT_DELIVERIES "WHERE delivery_id = ?", delivery_id)));
    });
  }

  Task<std::vector<Delivery>> list(CallerId caller, std::int64_t before, int limit) override {
    return database_.read([=, this](Connection& db) {
      return deliveries_in(db.query(
          SELECT_DELIVERIES "WHERE key_id = ? AND ? IN ('', subject) AND key < ? ORDER BY key DESC LIMIT ?",
          caller.key_id, caller.subject, before, limit));
    });
  }

  Task<> erase_made_before(std::int64_t unix_ms) override {
    return erase_in_slices(database_,
                           "DELETE FROM deliveries WHERE key IN (SELECT key FROM deliveries "
                           "WHERE created_ms < ? AND status != 'pending' LIMIT 250) RETURNING 1",
                           unix_ms);
  }

 private:
  [[nodiscard]] std::vector<Delivery> deliveries_in(Rows rows) const {
    std::vector<Delivery> found;
    while (rows.next()) {
      found.push_back({rows.integer(0),
                       rows.text(1),
                       {rows.text(2), rows.text(3)},
                       rows.text(4),
                       rows.integer(5),
                       rows.integer(6),
                       parse_own_json(rows.text(7)),
                       seals_.open_json(rows.text(8), rows.text(1))});
    }
    return found;
  }

  Database& database_;
  const Seals& seals_;
};

}  // namespace

void add_deliveries(Connection& db, const Seals& seals, const std::vector<NewDelivery>& deliveries) {
  for (const NewDelivery& delivery : deliveries) {
    const std::string id = new_id("msg");
    db.run(
        "INSERT INTO deliveries (delivery_id, key_id, subject, status, due_ms, created_ms, attempts, sealed) "
        "VALUES (?1, ?2, ?3, 'pending', 0, ?4, '[]', ?5)",
        id, delivery.owner.key_id, delivery.owner.subject, now_ms(),
        Blob{seals.seal_json(delivery.content, id)});
  }
}

std::unique_ptr<DeliveryStore> make_sql_delivery_store(Database& database, const Seals& seals) {
  return std::make_unique<SqlDeliveryStore>(database, seals);
}

}  // namespace glovebox::gateway

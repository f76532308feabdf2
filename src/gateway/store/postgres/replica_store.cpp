#include "../sql/stores.hpp"
#include "schema.hpp"

#define KEYS_IN_JSON "SELECT CAST(value AS BIGINT) AS key FROM json_array_elements_text(CAST(?1 AS json))"

namespace glovebox::gateway {
namespace {

// Their connections are ended too, as one that was cut or paused in a transaction would keep its locks.
#define REMOVE_REPLICAS(condition)                                                                \
  "WITH removed AS (DELETE FROM replicas WHERE " condition                                        \
  " RETURNING application_name) "                                                                 \
  "SELECT pg_terminate_backend(pid) FROM pg_stat_activity JOIN removed USING (application_name) " \
  "WHERE usename = current_user AND application_name != current_setting('application_name')"

void require_jwt_secret(Connection& db, const std::string& digest) {
  Rows other = db.query("SELECT url FROM replicas WHERE expires_at > now() AND jwt_digest != ?", digest);
  if (!other.next()) return;
  throw Error(ErrorCode::kInvalidConfig, "This gateway's jwt_secret is not that of the replica at " +
                                             other.text(0) +
                                             ", so each would refuse the other's tokens. Give every replica "
                                             "the same jwt_secret, in its secrets folder.");
}

Roll read_roll(Connection& db) {
  Roll roll;
  Rows rows = db.query(
      "SELECT replica_id, instance_id, url, certificate, state, room, jwt_digest, "
      "(SELECT CAST(value AS BIGINT) FROM facts WHERE name = 'keys_version') FROM replicas ORDER BY "
      "replica_id");
  while (rows.next()) {
    roll.replicas.push_back({rows.text(0), rows.text(1), rows.text(2), rows.text(3),
                             static_cast<Replica::State>(rows.integer(4)), rows.integer(5), rows.text(6)});
    roll.keys_version = rows.integer(7);
  }
  return roll;
}

std::string only_text(Rows rows) {
  return rows.next() ? rows.text(0) : "";
}

class PostgresReplicaStore final : public ReplicaStore {
 public:
  PostgresReplicaStore(Database& database, std::string storage_key_digest)
      : database_(database), storage_key_digest_(std::move(storage_key_digest)) {}

  Task<> require_same_secrets(std::string jwt_digest) override {
    return database_.write([this, jwt_digest = std::move(jwt_digest)](Connection& db) {
      require_storage_key(db, storage_key_digest_);
      require_jwt_secret(db, jwt_digest);
    });
  }

  Task<> join(Replica self, Duration lease) override {
    const bool is_first = std::exchange(database_.replica_id, self.replica_id).empty();
    return database_.write_urgently([self = std::move(self), lease, is_first](Connection& db) {
      if (is_first) db.run(REMOVE_REPLICAS("instance_id = ?"), self.instance_id);
      db.run(
          "INSERT INTO replicas VALUES (?, ?, ?, ?, ?, ?, ?, clock_timestamp() + make_interval(secs => ?))",
          self.replica_id, self.instance_id, self.url, self.certificate,
          static_cast<std::int64_t>(self.state), self.room, self.jwt_digest, Real{to_seconds(lease)});
    });
  }

  Task<Roll> renew(Replica self, Duration lease) override {
    return database_.write_urgently([self = std::move(self), lease](Connection& db) {
      db.run(
          "UPDATE replicas SET certificate = ?, state = greatest(state, ?), room = ?, jwt_digest = ?, "
          "expires_at = clock_timestamp() + make_interval(secs => ?) WHERE replica_id = ?",
          self.certificate, static_cast<std::int64_t>(self.state), self.room, self.jwt_digest,
          Real{to_seconds(lease)}, self.replica_id);
      return read_roll(db);
    });
  }

  Task<> leave() override {
    return database_.write([self = database_.replica_id](Connection& db) {
      db.run("DELETE FROM replicas WHERE replica_id = ?", self);
    });
  }

  // It does not wait for the row of a replica that was paused in its heartbeat.
  Task<> remove_expired() override {
    return database_.write_urgently([](Connection& db) {
      if (db.number("SELECT count(*) FROM replicas WHERE expires_at < now()") == 0) return;
      db.run(REMOVE_REPLICAS(
          "replica_id IN (SELECT replica_id FROM replicas WHERE expires_at < now() FOR UPDATE SKIP LOCKED)"));
      db.run("DELETE FROM browser_homes WHERE replica NOT IN (SELECT replica_id FROM owners)");
    });
  }

  Task<std::string> own_address() override {
    return database_.read([](Connection& db) {
      return only_text(db.query("SELECT coalesce(host(inet_client_addr()), '127.0.0.1')"));
    });
  }

  Task<Lease> claim(SessionKey session) override {
    const auto job = [session, self = database_.replica_id](Connection& db) {
      return Lease{
          self,
          db.number("UPDATE sessions SET replica = ?2, epoch = epoch + 1, last_commit = 0 "
                    "WHERE key = ?1 AND key_id != 'erased' AND ?2 IN (SELECT replica_id FROM owners) "
                    "AND (replica = ?2 OR replica NOT IN (SELECT replica_id FROM owners)) RETURNING epoch",
                    session, self)};
    };
    const Lease lease = co_await database_.write(job);
    if (lease.epoch != 0) co_return lease;
    const auto exists = [session](Connection& db) { return has_session(db, session); };
    const bool is_there = co_await database_.read(exists);
    throw is_there ? session_moved() : Error(ErrorCode::kNotFound, "The session was deleted.");
  }

  Task<> release(SessionKey session) override {
    return database_.write([session, self = database_.replica_id](Connection& db) {
      db.run("UPDATE sessions SET replica = '', epoch = epoch + 1 WHERE key = ? AND replica = ?", session,
             self);
    });
  }

  Task<std::string> owner_of(std::string session_id) override {
    return database_.read([session_id = std::move(session_id)](Connection& db) {
      return only_text(
          db.query("SELECT replica FROM sessions JOIN owners ON replica_id = replica WHERE session_id = ?",
                   session_id));
    });
  }

  Task<std::vector<SessionRecord>> orphans(std::vector<SessionKey> loaded) override {
    return database_.read([loaded = to_text(loaded), self = database_.replica_id](Connection& db) {
      return sessions_in(
          db.query(SELECT_SESSIONS(
                       "WHERE key IN (SELECT session FROM turns WHERE done_event IS NULL EXCEPT " KEYS_IN_JSON
                       ") AND (replica = ?2 OR replica NOT IN (SELECT replica_id FROM owners))"),
                   loaded, self));
    });
  }

  Task<std::set<SessionKey>> busy_among(std::vector<SessionKey> sessions) override {
    return database_.read([sessions = to_text(sessions)](Connection& db) {
      std::set<SessionKey> busy;
      Rows rows = db.query(
          "SELECT session FROM turns WHERE done_event IS NULL AND session = ANY (ARRAY(" KEYS_IN_JSON "))",
          sessions);
      while (rows.next()) busy.insert(rows.integer(0));
      return busy;
    });
  }

  Task<std::string> home_of_browser(std::string browser_id, std::string candidate) override {
    return database_.write([=](Connection& db) {
      db.run(
          "INSERT INTO browser_homes AS home VALUES (?1, ?2) ON CONFLICT (browser_id) DO UPDATE SET replica "
          "= ?2 "
          "WHERE home.replica NOT IN (SELECT replica_id FROM owners)",
          browser_id, candidate);
      return only_text(db.query("SELECT replica FROM browser_homes WHERE browser_id = ?", browser_id));
    });
  }

  Task<std::map<SessionKey, std::int64_t>> last_event_ids(std::vector<SessionKey> sessions) override {
    return database_.read([sessions = to_text(sessions)](Connection& db) {
      std::map<SessionKey, std::int64_t> found;
      Rows rows = db.query(
          "SELECT key, (SELECT max(id) FROM events WHERE session = key) FROM sessions "
          "WHERE key = ANY (ARRAY(" KEYS_IN_JSON ")) AND key_id != 'erased'",
          sessions);
      while (rows.next()) found[rows.integer(0)] = rows.integer(1);
      return found;
    });
  }

 private:
  Database& database_;
  std::string storage_key_digest_;
};

}  // namespace

std::unique_ptr<ReplicaStore> make_replica_store(Database& database, std::string storage_key_digest) {
  return std::make_unique<PostgresReplicaStore>(database, std::move(storage_key_digest));
}

}  // namespace glovebox::gateway

#include "stores.hpp"

namespace glovebox::gateway {
namespace {

std::optional<McpClient> find_client(Connection& db, const CallerId& caller, const std::string& name) {
  Rows rows = db.query(
      "SELECT can_elicit, session_id FROM mcp_clients AS client LEFT JOIN sessions ON sessions.key = session "
      "WHERE client.key_id = ? AND client.subject = ? AND name = ?",
      caller.key_id, caller.subject, name);
  if (!rows.next()) return std::nullopt;
  return McpClient{caller, name, rows.integer(0) != 0, rows.text(1)};
}

void add_client(Connection& db, const McpClient& client) {
  db.run(
      "INSERT INTO mcp_clients (key_id, subject, name, can_elicit) VALUES (?, ?, ?, ?) ON CONFLICT DO "
      "NOTHING",
      client.caller.key_id, client.caller.subject, client.name, client.can_elicit ? 1 : 0);
  db.run(
      "DELETE FROM mcp_clients WHERE key IN (SELECT key FROM mcp_clients WHERE key_id = ? AND subject = ? "
      "ORDER BY key DESC LIMIT 100 OFFSET ?)",
      client.caller.key_id, client.caller.subject, McpClientStore::kMostForCaller);
}

class SqlMcpClientStore final : public McpClientStore {
 public:
  explicit SqlMcpClientStore(Database& database) : database_(database) {}

  Task<> add(McpClient client) override {
    return database_.write([client = std::move(client)](Connection& db) { add_client(db, client); });
  }

  Task<std::optional<McpClient>> find(CallerId caller, std::string name) override {
    return database_.read([=](Connection& db) { return find_client(db, caller, name); });
  }

  Task<std::string> bind(McpClient client, SessionKey session) override {
    return database_.write([client = std::move(client), session](Connection& db) {
      add_client(db, client);
      db.run(
          "UPDATE mcp_clients SET session = coalesce(session, ?) "
          "WHERE key_id = ? AND subject = ? AND name = ?",
          session, client.caller.key_id, client.caller.subject, client.name);
      return find_client(db, client.caller, client.name).value_or(client).session_id;
    });
  }

  Task<> remove(McpClient client) override {
    return database_.write([client = std::move(client)](Connection& db) {
      db.run("DELETE FROM mcp_clients WHERE key_id = ? AND subject = ? AND name = ?", client.caller.key_id,
             client.caller.subject, client.name);
    });
  }

 private:
  Database& database_;
};

}  // namespace

std::unique_ptr<McpClientStore> make_sql_mcp_client_store(Database& database) {
  return std::make_unique<SqlMcpClientStore>(database);
}

}  // namespace glovebox::gateway

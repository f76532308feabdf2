#include "glovebox/gateway/store/mcp_client_store.hpp"

#include "connection.hpp"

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
  db.run("INSERT OR IGNORE INTO mcp_clients (key_id, subject, name, can_elicit) VALUES (?, ?, ?, ?)",
         client.caller.key_id, client.caller.subject, client.name, client.can_elicit ? 1 : 0);
  db.run(
      "DELETE FROM mcp_clients WHERE key IN (SELECT key FROM mcp_clients WHERE key_id = ? AND subject = ? "
      "ORDER BY key DESC LIMIT -1 OFFSET 1000)",
      client.caller.key_id, client.caller.subject);
}

}  // namespace

Task<> McpClientStore::add(McpClient client) {
  return database_.write([client = std::move(client)](Connection& db) { add_client(db, client); });
}

Task<std::optional<McpClient>> McpClientStore::find(CallerId caller, std::string name) {
  std::optional<McpClient> client;
  const Database::Job job = [&](Connection& db) { client = find_client(db, caller, name); };
  co_await database_.read(job);
  co_return client;
}

Task<std::string> McpClientStore::bind(McpClient client, SessionKey session) {
  const Database::Job job = [&](Connection& db) {
    add_client(db, client);
    db.run(
        "UPDATE mcp_clients SET session = coalesce(session, ?) WHERE key_id = ? AND subject = ? AND name = ?",
        session, client.caller.key_id, client.caller.subject, client.name);
    client = find_client(db, client.caller, client.name).value_or(client);
  };
  co_await database_.write(job);
  co_return client.session_id;
}

Task<> McpClientStore::remove(McpClient client) {
  return database_.write([client = std::move(client)](Connection& db) {
    db.run("DELETE FROM mcp_clients WHERE key_id = ? AND subject = ? AND name = ?", client.caller.key_id,
           client.caller.subject, client.name);
  });
}

}  // namespace glovebox::gateway

#pragma once

#include <optional>
#include <string>

#include "glovebox/gateway/store/database.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

struct McpClient {
  CallerId caller;
  std::string name;  // its Mcp-Session-Id, or what stands for one in the stateless revision
  bool can_elicit = false;
  std::string session_id;  // its default session, once it has used one
};

// The clients of /mcp. A caller's newest 1000 are kept.
class McpClientStore {
 public:
  explicit McpClientStore(Database& database) : database_(database) {}

  Task<> add(McpClient client);
  Task<std::optional<McpClient>> find(CallerId caller, std::string name);
  // Makes this its default session unless it has one, and returns the id of the one that it then has.
  Task<std::string> bind(McpClient client, SessionKey session);
  Task<> remove(McpClient client);

 private:
  Database& database_;
};

}  // namespace glovebox::gateway

#pragma once

#include <optional>
#include <string>

#include "glovebox/base/async.hpp"
#include "glovebox/gateway/store/records.hpp"

namespace glovebox::gateway {

// A client of /mcp. Its caller and its name identify it together.
struct McpClient {
  CallerId caller;
  std::string name;  // its Mcp-Session-Id, or what stands for one in the stateless revision
  bool can_elicit = false;
  std::string session_id;  // its default session; empty until it uses one, and once that is erased
};

// The clients of /mcp. Only the very same caller finds a client: a key does not find its subjects'.
class McpClientStore {
 public:
  static constexpr int kMostForCaller = 1000;  // past it, the oldest is dropped

  virtual ~McpClientStore() = default;

  // Leaves a client that is already there as it is.
  virtual Task<> add(McpClient client) = 0;
  virtual Task<std::optional<McpClient>> find(CallerId caller, std::string name) = 0;
  // Adds the client if need be, and makes this its default session unless it has one. Returns the id of the
  // default session, so that parallel calls agree on one.
  virtual Task<std::string> bind(McpClient client, SessionKey session) = 0;
  virtual Task<> remove(McpClient client) = 0;
};

}  // namespace glovebox::gateway

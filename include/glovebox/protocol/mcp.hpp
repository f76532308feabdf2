#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "glovebox/base/async.hpp"
#include "glovebox/base/json.hpp"

namespace glovebox::mcp {

// The stateless revision. Its requests name it in `_meta`; the earlier ones begin with `initialize`.
inline constexpr std::string_view kStatelessRevision = "2026-07-28";
inline constexpr const char* kRevisionKey = "io.modelcontextprotocol/protocolVersion";
inline constexpr const char* kCapabilitiesKey = "io.modelcontextprotocol/clientCapabilities";

inline constexpr int kParseError = -32700;
inline constexpr int kInvalidRequest = -32600;
inline constexpr int kMethodNotFound = -32601;
inline constexpr int kInvalidParams = -32602;
inline constexpr int kHeaderMismatch = -32020;
inline constexpr int kUnsupportedRevision = -32022;

bool is_earlier_revision(std::string_view revision);
bool is_stateless(const Json& message);
Json rpc_error(const Json& id, int code, const std::string& message);
Json unsupported_revision(const Json& id, const std::string& requested);

// MCP's CallToolResult.
struct ToolResult {
  Json content = Json::array();
  bool is_error = false;
  Json structured;
  Json input_required;  // in place of the rest, in the stateless revision: inputRequests and requestState

  static ToolResult success(const std::string& text);
  static ToolResult failure(const std::string& text);
  static ToolResult from_json(const Json& result);

  void add_image(const std::string& base64, const std::string& mime_type);
  [[nodiscard]] std::string text() const;
  [[nodiscard]] Json to_json() const;
};

// A tool as a server offers it: its entry in tools/list, and its code.
struct Tool {
  std::string name;
  std::string description;
  Json input_schema;
  bool read_only = false;
  // An exception becomes a failed result with its message. After a stop, return promptly and say
  // truthfully whether anything was done.
  std::function<Task<ToolResult>(Json arguments, std::stop_token stop)> run;
  Json more;  // further members of its definition, such as outputSchema
};

// The tools side of MCP, with no transport: a JSON-RPC message in, its answer out.
class Server {
 public:
  void add(Tool tool);
  // For the client's model.
  void set_instructions(std::string text) { instructions_ = std::move(text); }

  // Nothing comes back for a notification.
  [[nodiscard]] Task<std::optional<Json>> handle(Json message, std::stop_token stop) const;

 private:
  [[nodiscard]] Json list_tools() const;
  [[nodiscard]] const Tool* find_tool(const std::string& name) const;

  std::vector<Tool> tools_;
  std::string instructions_;
};

// A client for a server in the same process. A JSON-RPC error is thrown as an Error.
class Client {
 public:
  explicit Client(const Server& server) : server_(server) {}

  Task<> initialize();
  Task<Json> list_tools();
  Task<ToolResult> call_tool(std::string name, Json arguments, std::stop_token stop);

 private:
  Task<Json> request(std::string method, Json params, std::stop_token stop);

  const Server& server_;
  int last_id_ = 0;
};

}  // namespace glovebox::mcp

#include "glovebox/common/mcp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/common/text.hpp"

namespace glovebox::mcp {
namespace {

constexpr std::array<std::string_view, 3> kRevisions = {"2025-11-25", "2025-06-18", "2025-03-26"};
constexpr int kInvalidRequest = -32600;
constexpr int kMethodNotFound = -32601;
constexpr int kInvalidParams = -32602;

Json rpc_result(const Json& id, Json result) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"result", std::move(result)}};
}

Json rpc_error(const Json& id, int code, const std::string& message) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", {{"code", code}, {"message", message}}}};
}

Json implementation() {
  return {{"name", "glovebox"}, {"version", GLOVEBOX_VERSION}};
}

Json initialize_result(const Json& params) {
  const auto* revision = std::ranges::find(kRevisions, string_member(params, "protocolVersion"));
  return {{"protocolVersion", revision == kRevisions.end() ? kRevisions.front() : *revision},
          {"capabilities", {{"tools", Json::object()}}},
          {"serverInfo", implementation()}};
}

Task<ToolResult> run_tool(const Tool& tool, Json arguments, std::stop_token stop) {
  if (arguments.is_null()) arguments = Json::object();
  try {
    co_return co_await tool.run(std::move(arguments), std::move(stop));
  } catch (const std::exception& problem) {
    co_return ToolResult::failure(problem.what());
  }
}

}  // namespace

ToolResult ToolResult::success(const std::string& text) {
  ToolResult result;
  result.content.push_back({{"type", "text"}, {"text", text}});
  return result;
}

ToolResult ToolResult::failure(const std::string& text) {
  ToolResult result = success(text);
  result.is_error = true;
  return result;
}

ToolResult ToolResult::from_json(const Json& result) {
  const Json& content = member(result, "content");
  return {.content = content.is_array() ? content : Json::array(),
          .is_error = member(result, "isError") == true,
          .structured = member(result, "structuredContent")};
}

void ToolResult::add_image(const std::string& base64, const std::string& mime_type) {
  content.push_back({{"type", "image"}, {"data", base64}, {"mimeType", mime_type}});
}

std::string ToolResult::text() const {
  std::string joined;
  for (const Json& block : content) {
    if (member(block, "type") != "text") continue;
    if (!joined.empty()) joined += '\n';
    joined += string_member(block, "text");
  }
  return joined;
}

Json ToolResult::to_json() const {
  Json result = {{"content", content}, {"isError", is_error}};
  if (structured.is_object()) result["structuredContent"] = structured;
  return result;
}

void Server::add(Tool tool) {
  tools_.push_back(std::move(tool));
}

Task<std::optional<Json>> Server::handle(Json message, std::stop_token stop) const {
  const Json& id = member(message, "id");
  const Json& params = member(message, "params");
  const std::string method = string_member(message, "method");
  if (member(message, "jsonrpc") != "2.0" || method.empty()) {
    co_return rpc_error(id, kInvalidRequest, "This is not a JSON-RPC 2.0 request.");
  }
  if (id.is_null()) co_return std::nullopt;
  if (method == "initialize") co_return rpc_result(id, initialize_result(params));
  if (method == "ping") co_return rpc_result(id, Json::object());
  if (method == "tools/list") co_return rpc_result(id, list_tools());
  if (method != "tools/call") co_return rpc_error(id, kMethodNotFound, "Unknown method " + quote(method));

  const std::string name = string_member(params, "name");
  const Tool* tool = find_tool(name);
  if (tool == nullptr) {
    std::vector<std::string_view> names(tools_.size());
    std::ranges::transform(tools_, names.begin(), &Tool::name);
    co_return rpc_error(
        id, kInvalidParams,
        fmt::format("There is no tool {}. The tools are: {}.", quote(name), fmt::join(names, ", ")));
  }
  const ToolResult result = co_await run_tool(*tool, member(params, "arguments"), std::move(stop));
  co_return rpc_result(id, result.to_json());
}

Json Server::list_tools() const {
  Json tools = Json::array();
  for (const Tool& tool : tools_) {
    tools.push_back(
        {{"name", tool.name}, {"description", tool.description}, {"inputSchema", tool.input_schema}});
    if (tool.read_only) tools.back()["annotations"] = {{"readOnlyHint", true}};
  }
  return {{"tools", std::move(tools)}};
}

const Tool* Server::find_tool(const std::string& name) const {
  const auto found = std::ranges::find(tools_, name, &Tool::name);
  return found == tools_.end() ? nullptr : &*found;
}

Task<> Client::initialize() {
  Json params = {{"protocolVersion", kRevisions.front()},
                 {"capabilities", Json::object()},
                 {"clientInfo", implementation()}};
  co_await request("initialize", std::move(params), std::stop_token());
  Json initialized = {{"jsonrpc", "2.0"}, {"method", "notifications/initialized"}};
  co_await server_.handle(std::move(initialized), std::stop_token());
}

Task<Json> Client::list_tools() {
  Json result = co_await request("tools/list", Json::object(), std::stop_token());
  co_return std::move(result["tools"]);
}

Task<ToolResult> Client::call_tool(std::string name, Json arguments, std::stop_token stop) {
  Json params = {{"name", std::move(name)}, {"arguments", std::move(arguments)}};
  const Json result = co_await request("tools/call", std::move(params), std::move(stop));
  co_return ToolResult::from_json(result);
}

Task<Json> Client::request(std::string method, Json params, std::stop_token stop) {
  Json message = {{"jsonrpc", "2.0"}, {"id", ++last_id_}, {"method", method}, {"params", std::move(params)}};
  std::optional<Json> answer = co_await server_.handle(std::move(message), std::move(stop));
  Json response = std::move(answer).value_or(Json::object());
  if (response.contains("error")) throw invalid_request(string_member(response["error"], "message"));
  co_return std::move(response["result"]);
}

}  // namespace glovebox::mcp

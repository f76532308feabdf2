#include "glovebox/protocol/mcp.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "glovebox/base/text.hpp"

namespace glovebox::mcp {
namespace {

constexpr std::array<std::string_view, 3> kRevisions = {"2025-11-25", "2025-06-18", "2025-03-26"};
constexpr int kListLifeMs = 300000;

Json implementation() {
  return {{"name", "glovebox"}, {"version", GLOVEBOX_VERSION}};
}

Json rpc_result(const Json& request, Json result) {
  if (is_stateless(request)) {
    result.emplace("resultType", "complete");
    result["_meta"]["io.modelcontextprotocol/serverInfo"] = implementation();
    if (member(request, "method") != "tools/call") {
      result.emplace("ttlMs", kListLifeMs);
      result["cacheScope"] = "private";
    }
  }
  return {{"jsonrpc", "2.0"}, {"id", member(request, "id")}, {"result", std::move(result)}};
}

Json all_revisions() {
  Json revisions = kRevisions;
  revisions.insert(revisions.begin(), kStatelessRevision);
  return revisions;
}

std::optional<Json> refuse_stateless(const Json& request) {
  const Json& id = member(request, "id");
  const Json& meta = member(member(request, "params"), "_meta");
  if (member(meta, kRevisionKey) != kStatelessRevision)
    return unsupported_revision(id, string_member(meta, kRevisionKey));
  if (!member(meta, kCapabilitiesKey).is_object())
    return rpc_error(id, kInvalidParams, fmt::format("params._meta needs the object {}.", kCapabilitiesKey));
  return std::nullopt;
}

Json discover_result() {
  return {{"supportedVersions", all_revisions()}, {"capabilities", {{"tools", Json::object()}}}};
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

bool is_earlier_revision(std::string_view revision) {
  return std::ranges::count(kRevisions, revision) > 0;
}

bool is_stateless(const Json& message) {
  return !member(member(member(message, "params"), "_meta"), kRevisionKey).is_null();
}

Json rpc_error(const Json& id, int code, const std::string& message) {
  return {{"jsonrpc", "2.0"}, {"id", id}, {"error", {{"code", code}, {"message", message}}}};
}

Json unsupported_revision(const Json& id, const std::string& requested) {
  Json answer =
      rpc_error(id, kUnsupportedRevision, "The protocol version " + quote(requested) + " is not supported.");
  answer["error"]["data"] = {{"supported", all_revisions()}, {"requested", requested}};
  return answer;
}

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
  if (input_required.is_object()) {
    Json asking = input_required;
    asking["resultType"] = "input_required";
    return asking;
  }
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
  const auto introduced = [this](Json result) {
    if (!instructions_.empty()) result["instructions"] = instructions_;
    return result;
  };
  if (is_stateless(message)) {
    if (auto refusal = refuse_stateless(message)) co_return refusal;
    if (method == "server/discover") co_return rpc_result(message, introduced(discover_result()));
  } else {
    if (method == "initialize") co_return rpc_result(message, introduced(initialize_result(params)));
    if (method == "ping") co_return rpc_result(message, Json::object());
  }
  if (method == "tools/list") {
    Json list = list_tools();
    if (is_stateless(message)) list["ttlMs"] = 0;  // a saved task is a tool from the moment that it is put
    co_return rpc_result(message, std::move(list));
  }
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
  co_return rpc_result(message, result.to_json());
}

Json Server::list_tools() const {
  Json tools = Json::array();
  for (const Tool& tool : tools_) {
    tools.push_back(
        {{"name", tool.name}, {"description", tool.description}, {"inputSchema", tool.input_schema}});
    if (tool.read_only) tools.back()["annotations"] = {{"readOnlyHint", true}};
    if (tool.more.is_object()) tools.back().update(tool.more);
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

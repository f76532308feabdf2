#include "glovebox/protocol/tool_definitions.hpp"

#include <algorithm>

#include "embedded/kToolDefinitions.hpp"

namespace glovebox {
namespace {

std::vector<mcp::Tool> read_definitions() {
  const Json definitions = parse_json(embedded::kToolDefinitions);
  std::vector<mcp::Tool> tools;
  for (const auto& [name, definition] : definitions.items()) {
    Json schema = {{"type", "object"}, {"properties", definition.at("properties")}};
    if (definition.contains("required")) schema["required"] = definition["required"];
    tools.push_back({.name = name,
                     .description = definition.at("description"),
                     .input_schema = std::move(schema),
                     .read_only = definition.value("read_only", false),
                     .more = member(definition, "more")});
  }
  return tools;
}

}  // namespace

const std::vector<mcp::Tool>& defined_tools() {
  static const std::vector<mcp::Tool> tools = read_definitions();
  return tools;
}

mcp::Tool defined_tool(std::string_view name) {
  const auto found = std::ranges::find(defined_tools(), name, &mcp::Tool::name);
  if (found == defined_tools().end())
    throw Error(ErrorCode::kInternal, std::string(name) + " has no definition.");
  return *found;
}

std::vector<std::string> argument_names(const mcp::Tool& tool) {
  std::vector<std::string> names;
  for (const auto& property : tool.input_schema.at("properties").items()) names.push_back(property.key());
  return names;
}

bool changes_browser(std::string_view tool) {
  const auto found = std::ranges::find(defined_tools(), tool, &mcp::Tool::name);
  return tool.starts_with("browser_") && found != defined_tools().end() && !found->read_only;
}

}  // namespace glovebox

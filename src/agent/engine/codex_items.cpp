#include "codex_items.hpp"

#include "glovebox/protocol/blocks.hpp"

namespace glovebox::agent {
namespace {

Json codex_item_of(const Json& block) {
  if (is_thinking(block))
    return {{"type", "reasoning"}, {"summary", Json::array()}, {"encrypted_content", to_text(block)}};
  if (member(block, "type") == "tool_use") {
    return {{"type", "function_call"},
            {"call_id", member(block, "id")},
            {"name", member(block, "name")},
            {"arguments", to_text(member(block, "input"))}};
  }
  const Json part = {{"type", "output_text"}, {"text", string_member(block, "text")}};
  return {{"type", "message"}, {"role", "assistant"}, {"content", Json::array({part})}};
}

// `parts` may be a string too.
Json blocks_of_parts(const Json& parts) {
  Json blocks = Json::array();
  for (const Json& part : parts) {
    const std::string url = string_member(part, "image_url");
    if (const auto comma = url.find(','); url.starts_with("data:") && comma != std::string::npos) {
      const std::string media_type = url.substr(0, url.find(';')).substr(std::size("data"));
      blocks.push_back(
          {{"type", "image"},
           {"source", {{"type", "base64"}, {"media_type", media_type}, {"data", url.substr(comma + 1)}}}});
    } else {
      blocks.push_back({{"type", "text"},
                        {"text", part.is_string() ? part.get<std::string>() : string_member(part, "text")}});
    }
  }
  return without_blank_text(std::move(blocks));
}

Json blocks_of_item(const Json& item) {
  const std::string type = string_member(item, "type");
  const std::string call_id = string_member(item, "call_id");
  Json block;
  if (type == "reasoning") {
    block = parse_json(string_member(item, "encrypted_content"));
  } else if (type == "function_call") {
    block = {{"type", "tool_use"},
             {"id", call_id},
             {"name", member(item, "name")},
             {"input", parse_json(string_member(item, "arguments"))}};
  } else if (type != "function_call_output") {
    return blocks_of_parts(member(item, "content"));
  } else {
    block = {{"type", "tool_result"},
             {"tool_use_id", call_id},
             {"content", blocks_of_parts(member(item, "output"))}};
  }
  return Json::array({std::move(block)});
}

}  // namespace

Json codex_items_of(const Json& message) {
  const Json& content = member(message, "content");
  Json items = Json::array();
  if (member(message, "role") == "assistant") {
    for (const Json& block : content) items.push_back(codex_item_of(block));
    return items;
  }
  for (const Json& result : blocks_of_type(content, "tool_result")) {
    items.push_back({{"type", "function_call_output"},
                     {"call_id", member(result, "tool_use_id")},
                     {"output", responses_parts_of(member(result, "content"))}});
  }
  if (Json parts = responses_parts_of(content); !parts.empty())
    items.push_back({{"type", "message"}, {"role", "user"}, {"content", std::move(parts)}});
  return items;
}

Json from_codex_request(const Json& request) {
  Json system = blocks_of_parts(member(request, "instructions"));
  Json messages = Json::array();
  for (const Json& item : member(request, "input")) {
    const Json blocks = blocks_of_item(item);
    const bool is_users = member(item, "role") == "user" || member(item, "type") == "function_call_output";
    const bool is_instruction = member(item, "role") == "developer" || member(item, "role") == "system";
    const char* role = is_users ? "user" : "assistant";
    if (blocks.empty()) continue;
    if (!is_instruction && (messages.empty() || messages.back()["role"] != role))
      messages.push_back({{"role", role}, {"content", Json::array()}});
    Json& content = is_instruction ? system : messages.back()["content"];
    content.insert(content.end(), blocks.begin(), blocks.end());
  }
  if (!system.empty()) system.back()["cache_control"] = {{"type", "ephemeral"}};
  Json tools = Json::array();
  for (const Json& tool : blocks_of_type(member(request, "tools"), "function")) {
    tools.push_back({{"name", member(tool, "name")},
                     {"description", string_member(tool, "description")},
                     {"input_schema", member(tool, "parameters")}});
  }
  return {{"system", std::move(system)}, {"tools", std::move(tools)}, {"messages", std::move(messages)}};
}

}  // namespace glovebox::agent

#include "claude_code_setup.hpp"

#include <fmt/format.h>

#include "glovebox/base/time.hpp"

namespace glovebox::agent {
namespace {

std::string numbered_uuid(std::size_t number) {
  return fmt::format("00000000-0000-4000-8000-{:012x}", number);
}

std::string transcript_line(std::size_t number, const std::string& role, Json content,
                            const std::string& model) {
  Json message = {{"role", role}, {"content", std::move(content)}};
  if (role == "assistant") {
    message.update({{"id", fmt::format("msg_{}", number)},
                    {"type", "message"},
                    {"model", model},
                    {"usage", {{"input_tokens", 0}, {"output_tokens", 0}}}});
  }
  const Json line = {{"type", role},
                     {"message", std::move(message)},
                     {"uuid", numbered_uuid(number)},
                     {"parentUuid", number == 1 ? Json() : Json(numbered_uuid(number - 1))},
                     {"sessionId", numbered_uuid(0)},
                     {"isSidechain", false},
                     {"timestamp", to_rfc3339(now_ms())}};
  return to_text(line) + "\n";
}

}  // namespace

CliStart cli_start_for(const Json& messages, const std::string& model) {
  CliStart start;
  Json words = Json::array();
  std::size_t number = 0;
  for (const Json& message : messages) {
    Json content = Json::array();
    for (const Json& block : message["content"]) {
      const bool is_new = &message == &messages.back() && member(block, "type") != "tool_result";
      (is_new ? words : content).push_back(block);
    }
    if (!content.empty())
      start.transcript += transcript_line(++number, message["role"], std::move(content), model);
  }
  // Without client_composed, "@path" would bring in a file, and "/word" run a command.
  start.first_message = {{"type", "user"},
                         {"message", {{"role", "user"}, {"content", std::move(words)}}},
                         {"client_composed", true}};
  return start;
}

std::vector<std::string> cli_arguments(const std::string& model, const std::filesystem::path& prompt_file,
                                       const std::filesystem::path& transcript_file) {
  std::vector<std::string> arguments = {
      "--bare",
      "--output-format=stream-json",
      "--input-format=stream-json",
      "--verbose",
      "--tools=",
      "--setting-sources=",
      "--strict-mcp-config",
      R"(--mcp-config={"mcpServers":{"glovebox":{"type":"sdk","name":"glovebox"}}})",
      "--allowedTools=mcp__glovebox__*",
      "--permission-mode=dontAsk",
      "--system-prompt-file=" + prompt_file.string(),
      "--model=" + model};
  if (!transcript_file.empty()) arguments.push_back("--resume=" + transcript_file.string());
  return arguments;
}

// Retries, time limits and compaction are the conversation's, so the CLI's own are off.
std::vector<std::string> cli_environment(const std::string& model_url, const std::string& token) {
  return {"ANTHROPIC_BASE_URL=" + model_url,
          "ANTHROPIC_API_KEY=" + token,
          "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1",
          "CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS=1",
          "DISABLE_TELEMETRY=1",
          "DISABLE_COMPACT=1",
          "CLAUDE_CODE_MAX_RETRIES=0",
          "API_TIMEOUT_MS=86400000",
          "MAX_MCP_OUTPUT_TOKENS=1000000",
          "MCP_TOOL_TIMEOUT=86400000"};
}

}  // namespace glovebox::agent

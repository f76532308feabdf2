#include <fmt/format.h>

#include "agent/engine/cli_run.hpp"
#include "agent/engine/codex_items.hpp"
#include "embedded/kCodexConfig.hpp"
#include "glovebox/agent/engine/engine.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/protocol/blocks.hpp"

// OpenAI's Codex CLI runs the loop, as `codex app-server`, which speaks JSON-RPC and asks its client to run
// the tools.

namespace glovebox::agent::engines::codex {
namespace {

Json rpc_request(std::string_view method, Json params) {
  return {{"id", method}, {"method", method}, {"params", std::move(params)}};
}

Json content_items_of(const mcp::ToolResult& result) {
  Json items = Json::array();
  for (const Json& block : result.content) {
    if (member(block, "type") == "image") {
      items.push_back({{"type", "inputImage"},
                       {"imageUrl", fmt::format("data:{};base64,{}", string_member(block, "mimeType"),
                                                string_member(block, "data"))}});
    } else {
      items.push_back({{"type", "inputText"}, {"text", string_member(block, "text")}});
    }
  }
  return items;
}

class Codex final : public Cli {
 public:
  explicit Codex(Conversation& conversation) : conversation_(conversation) {}

  [[nodiscard]] std::string_view name() const override { return "Codex"; }

  net::ProcessOptions prepare(const CliHome& home) override {
    home.write("config.toml",
               fmt::format("{}base_url = \"{}/v1\"\n", embedded::kCodexConfig, home.model_url));
    // It would start a thread for each of the host's cores, and those count against the sandbox's processes.
    return {.arguments = {"app-server", "--strict-config"},
            .environment = {"CODEX_HOME=" + home.folder.string(), "GLOVEBOX_CLI_TOKEN=" + home.token,
                            "TOKIO_WORKER_THREADS=2", "NO_COLOR=1"}};
  }

  std::vector<Json> first_lines() override {
    Json tools = Json::array();
    for (const Json& tool : conversation_.tools()) {
      tools.push_back({{"type", "function"},
                       {"name", tool["name"]},
                       {"description", tool["description"]},
                       {"inputSchema", tool["inputSchema"]}});
    }
    const Json capabilities = {
        {"experimentalApi", true},
        {"optOutNotificationMethods", Json::array({"item/started", "item/completed"})}};
    const Json client = {{"name", "glovebox"}, {"version", GLOVEBOX_VERSION}};
    return {rpc_request("initialize", {{"clientInfo", client}, {"capabilities", capabilities}}),
            Json{{"method", "initialized"}},
            rpc_request("thread/start", {{"ephemeral", true},
                                         {"baseInstructions", conversation_.system_prompt()},
                                         {"environments", Json::array()},
                                         {"dynamicTools", std::move(tools)}})};
  }

  Task<Answer> hear(Json line) override {
    Answer answer;
    const Json& params = member(line, "params");
    if (line.contains("error")) {
      answer.last_words = to_text(line["error"]);
    } else if (member(line, "method") == "turn/completed") {
      answer.last_words = string_member(member(member(params, "turn"), "error"), "message");
    } else if (member(line, "id") == "thread/start") {
      thread_id_ = string_member(member(member(line, "result"), "thread"), "id");
      answer.lines.push_back(
          rpc_request("thread/inject_items", {{"threadId", thread_id_}, {"items", history_items()}}));
    } else if (member(line, "id") == "thread/inject_items") {
      answer.lines.push_back(rpc_request("turn/start", {{"threadId", thread_id_}, {"input", Json::array()}}));
    } else if (member(line, "method") == "item/tool/call") {
      const mcp::ToolResult result = co_await result_of(string_member(params, "callId"));
      const Json response = {{"success", !result.is_error}, {"contentItems", content_items_of(result)}};
      answer.lines.push_back({{"id", member(line, "id")}, {"result", response}});
    }
    co_return answer;
  }

  [[nodiscard]] std::string_view model_path() const override { return "/v1/responses"; }

  Json translate_request(Json request) override { return from_codex_request(request); }

  std::string reply_stream(const ModelReply& reply) override {
    results_.clear();
    const Json response = {{"id", new_id("resp")}};
    std::string events = model_event("response.created", {{"response", response}});
    for (const Json& item :
         codex_items_of({{"role", "assistant"}, {"content", without_blank_text(reply.content)}}))
      events += model_event("response.output_item.done", {{"item", item}});
    return events + model_event("response.completed", {{"response", response}});
  }

 private:
  // The request too goes in as history. As a turn's input, "$word" in it would name a skill.
  [[nodiscard]] Json history_items() const {
    Json items = Json::array();
    for (const Json& message : conversation_.turn().history().messages()) {
      for (Json& item : codex_items_of(message)) items.push_back(std::move(item));
    }
    return items;
  }

  // Codex asks for a reply's calls in any order, and they must run in the model's.
  Task<mcp::ToolResult> result_of(std::string call_id) {
    const std::vector<std::string> ids = conversation_.call_ids();
    while (!results_.contains(call_id)) {
      const std::string next = results_.size() < ids.size() ? ids[results_.size()] : call_id;
      mcp::ToolResult result = co_await conversation_.run_call(next);
      results_.emplace(next, std::move(result));
    }
    co_return results_.at(call_id);
  }

  Conversation& conversation_;
  std::string thread_id_;
  std::map<std::string, mcp::ToolResult> results_;  // of the last reply's calls that have run
};

}  // namespace

Task<> run(Conversation& conversation, std::filesystem::path program) {
  co_await conversation.open();
  while (!conversation.outcome() && !conversation.turn().stopped()) {
    co_await conversation.make_room();
    auto cli = std::make_unique<Codex>(conversation);
    co_await run_cli(conversation, std::move(cli), program);
  }
}

}  // namespace glovebox::agent::engines::codex

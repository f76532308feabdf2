#include "agent/engine/claude_code_setup.hpp"
#include "agent/engine/cli_run.hpp"
#include "agent/engine/user_message.hpp"
#include "glovebox/agent/engine/engine.hpp"
#include "glovebox/base/ids.hpp"
#include "glovebox/protocol/door.hpp"

// The Claude Code CLI runs the loop. Its tool calls come as MCP messages on its output.

namespace glovebox::agent::engines::claude_code {
namespace {

class ClaudeCode final : public Cli {
 public:
  explicit ClaudeCode(Conversation& conversation)
      : conversation_(conversation),
        start_(cli_start_for(conversation.turn().history().messages(), conversation.model_name())) {
    const Json& history = conversation.turn().history().messages();
    if (member(history.back()["content"].front(), "type") == "tool_result") made_up_reply_ = history.size();
    // None is marked as read-only, as the CLI would run those at once and out of order.
    for (const Json& tool : conversation.tools()) {
      tools_.add({tool["name"], tool["description"], tool["inputSchema"], false,
                  [this](const Json&, const std::stop_token&) { return conversation_.run_call(call_id_); },
                  tool.contains("_meta") ? Json{{"_meta", tool["_meta"]}} : Json()});
    }
  }

  [[nodiscard]] std::string_view name() const override { return "Claude Code"; }

  net::ProcessOptions prepare(const CliHome& home) override {
    const auto transcript = start_.transcript.empty() ? "" : home.write("past.jsonl", start_.transcript);
    return {.arguments = cli_arguments(conversation_.model_name(),
                                       home.write("prompt.txt", conversation_.system_prompt()), transcript),
            .environment = cli_environment(home.model_url, home.token)};
  }

  std::vector<Json> first_lines() override {
    return std::vector<Json>(1, std::exchange(start_, {}).first_message);
  }

  Task<Answer> hear(Json line) override {
    Answer answer;
    if (member(line, "type") == "result")
      answer.last_words =
          string_member(line, "result") + (line.contains("errors") ? to_text(line["errors"]) : "");
    if (member(line, "type") != "control_request") co_return answer;
    const Json& message = member(member(line, "request"), "message");
    call_id_ = string_member(member(member(message, "params"), "_meta"), "claudecode/toolUseId");
    const std::optional<Json> answered = co_await tools_.handle(message, conversation_.turn().stop());
    const Json nothing = {{"jsonrpc", "2.0"}, {"result", Json::object()}};
    const Json response = {{"subtype", "success"},
                           {"request_id", member(line, "request_id")},
                           {"response", {{"mcp_response", answered.value_or(nothing)}}}};
    answer.lines.push_back({{"type", "control_response"}, {"response", response}});
    co_return answer;
  }

  [[nodiscard]] std::string_view model_path() const override { return door::kMessagesPath; }

  // Where a transcript ends in results, the CLI makes up a reply before the new words. The journal has both
  // as one message.
  Json translate_request(Json request) override {
    Json& messages = request["messages"];
    if (const std::size_t at = made_up_reply_;
        at != 0 && at + 1 < messages.size() && messages[at]["role"] == "assistant") {
      const Json& words = conversation_.turn().history().messages()[at - 1]["content"];
      if (words.size() > messages[at - 1]["content"].size()) {
        messages[at - 1]["content"] = words;
        messages.erase(at + 1);
        messages.erase(at);
      }
    }
    return request;
  }

  std::string reply_stream(const ModelReply& reply) override {
    const Json usage = {{"input_tokens", 0}, {"output_tokens", 0}};  // the gateway does the counting
    const Json message = {{"id", new_id("msg")},      {"type", "message"},
                          {"role", "assistant"},      {"model", conversation_.model_name()},
                          {"content", Json::array()}, {"usage", usage}};
    std::string events = model_event("message_start", {{"message", message}});
    for (std::size_t index = 0; index < reply.content.size(); ++index)
      events += block_events(index, reply.content[index]);
    return events +
           model_event("message_delta", {{"delta", {{"stop_reason", reply.stop_reason}}}, {"usage", usage}}) +
           model_event("message_stop");
  }

 private:
  Conversation& conversation_;
  CliStart start_;
  mcp::Server tools_;
  std::string call_id_;
  std::size_t made_up_reply_ = 0;  // its index, if there will be one
};

}  // namespace

Task<> run(Conversation& conversation, std::filesystem::path program) {
  TurnContext& turn = conversation.turn();
  co_await conversation.open();
  while (!conversation.outcome() && !turn.stopped()) {
    co_await conversation.make_room();
    // The CLI starts only from a user's text, and not from a tool's result or a reply.
    const Json& last = turn.history().messages().back();
    if (last["role"] != "user" || last["content"].back()["type"] == "tool_result")
      turn.record(user_text("Go on."));
    auto cli = std::make_unique<ClaudeCode>(conversation);
    co_await run_cli(conversation, std::move(cli), program);
  }
}

}  // namespace glovebox::agent::engines::claude_code

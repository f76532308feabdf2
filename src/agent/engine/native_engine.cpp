#include "glovebox/agent/engine/native_engine.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "embedded/kSystemPrompt.hpp"
#include "glovebox/common/journal.hpp"
#include "glovebox/common/text.hpp"
#include "user_message.hpp"

namespace glovebox::agent {
namespace {

constexpr std::string_view kTaskFailedTool = "task_failed";

Task<mcp::ToolResult> run_task_failed(Json arguments, std::stop_token) {
  co_return mcp::ToolResult::success(Fields(arguments, {"reason"}).required_string("reason"));
}

// FNV-1a: it is stored, so it must not depend on the build as std::hash does.
std::string fingerprint_of(std::string_view text) {
  std::uint64_t hash = 0xCBF29CE484222325;
  for (const char byte : text) hash = (hash ^ static_cast<unsigned char>(byte)) * 0x100000001B3;
  return fmt::format("{:016x}", hash);
}

Json blocks_of_type(const Json& content, std::string_view type) {
  Json blocks = Json::array();
  std::copy_if(content.begin(), content.end(), std::back_inserter(blocks),
               [type](const Json& block) { return string_member(block, "type") == type; });
  return blocks;
}

std::string text_of(const ModelReply& reply) {
  std::string text;
  for (const Json& block : blocks_of_type(reply.content, "text")) text += string_member(block, "text");
  return text;
}

// The API sends blank text blocks, but refuses to take them back.
void record_reply(TurnContext& turn, Json content) {
  std::erase_if(content.get_ref<Json::array_t&>(), [](const Json& block) {
    return member(block, "type") == "text" && trim(string_member(block, "text")).empty();
  });
  if (!content.empty()) turn.record(journal::message("assistant", std::move(content)));
}

void answer_open_calls(TurnContext& turn, const std::string& text) {
  Json answers = turn.history().answers_for_open_calls(text);
  if (!answers.empty()) turn.record(journal::message("user", std::move(answers)));
}

// Records as much of the reply as may be kept. An outcome means that none of its calls may run.
std::optional<Outcome> take_reply(TurnContext& turn, const ModelReply& reply) {
  const std::string& reason = reply.stop_reason;
  if (reason == "end_turn" || reason == "stop_sequence" || reason == "tool_use" || reason == "pause_turn") {
    record_reply(turn, reply.content);
    if (reason == "pause_turn" || !blocks_of_type(reply.content, "tool_use").empty()) return std::nullopt;
    return Outcome::completed(text_of(reply));
  }
  if (reason == "max_tokens" || reason == "model_context_window_exceeded") {
    record_reply(turn, blocks_of_type(reply.content, "text"));
    Outcome outcome = Outcome::limit(
        reason == "max_tokens"
            ? Error("max_tokens",
                    "The model's reply was cut at max_tokens. Ask for less, or raise [model] max_tokens.")
            : Error("context_full", "The model's context window is full. Start a new session."));
    outcome.text = text_of(reply);
    return outcome;
  }
  if (reason == "refusal") {
    const std::string details =
        reply.stop_details.is_null() ? "" : ": " + clip(to_text(reply.stop_details), 1000);
    return Outcome::failed(
        Error("model_refused", "The model refused" + details + ". Reword it in a new session."));
  }
  return Outcome::failed(
      Error("model_rejected", "The model stopped for the unknown reason " + quote(reason) + "."));
}

// Runs the calls in order until one fails. An outcome means that the model gave the task up.
Task<std::optional<Outcome>> run_calls(TurnContext& turn, const ModelReply& reply) {
  std::optional<Outcome> outcome;
  std::string unanswered = "Skipped: an earlier call in the same reply failed.";
  const Json calls = blocks_of_type(reply.content, "tool_use");
  for (const Json& call : calls) {
    const std::string id = string_member(call, "id");
    const std::string name = string_member(call, "name");
    if (std::ranges::count(reply.calls_with_broken_input, id) > 0) {
      turn.record(journal::result(
          id, mcp::ToolResult::failure("Not run: the arguments were not a valid JSON object.")));
      break;
    }
    const auto result = co_await turn.act(id, name, member(call, "input"));
    if (!result) unanswered = "Not run: the turn was stopped.";
    if (!result || result->is_error) break;
    if (name == kTaskFailedTool) {
      outcome = Outcome::failed(Error("task_failed", result->text()));
      outcome->text = result->text();
      turn.write(outcome->text);
      turn.end_text();
      break;
    }
  }
  answer_open_calls(turn, unanswered);
  co_return outcome;
}

}  // namespace

void register_engine_tools(mcp::Server& server) {
  const Json reason = {{"type", "string"}, {"description", "For the user, in a sentence or two"}};
  server.add(
      {.name = std::string(kTaskFailedTool),
       .description = "End the turn as failed, because the task cannot be done.",
       .input_schema = {{"type", "object"}, {"properties", {{"reason", reason}}}, {"required", {"reason"}}},
       .read_only = true,
       .run = run_task_failed});
}

NativeEngine::NativeEngine(ModelClient& model, const Json& mcp_tools, const std::string& instructions)
    : model_(model) {
  Json tools = Json::array();
  for (const Json& tool : mcp_tools) {
    tools.push_back({{"name", tool["name"]},
                     {"description", tool["description"]},
                     {"input_schema", tool["inputSchema"]}});
  }
  std::string prompt(embedded::kSystemPrompt);
  if (!instructions.empty()) prompt += "\nInstructions for this session\n" + instructions;
  const Json system = {{"type", "text"}, {"text", prompt}, {"cache_control", {{"type", "ephemeral"}}}};
  prompt_fields_ = fmt::format(R"("system":[{}],"tools":{})", to_text(system), to_text(tools));
}

Task<Outcome> NativeEngine::run(TurnContext& turn, ModelSettings settings, std::string browser_note) {
  History& history = turn.history();
  const std::string fingerprint = fingerprint_of(settings.name + prompt_fields_);
  if (fingerprint != history.prompt_fingerprint()) turn.record(journal::prompt(fingerprint));
  const mcp::ToolResult snapshot = co_await turn.prepare("browser_snapshot", Json::object());
  turn.record(journal::message("user", opening_content(turn.spec(), history, browser_note, snapshot.text())));

  for (int step = 0; step < turn.spec().max_steps; ++step) {
    if (turn.stopped()) co_return Outcome::cancelled("The turn was stopped.");
    const ModelReply reply = co_await model_.ask(turn, request_body(history, settings), settings.max_retries);
    std::optional<Outcome> outcome = take_reply(turn, reply);
    if (!outcome) outcome = co_await run_calls(turn, reply);
    if (outcome) co_return std::move(*outcome);
  }
  co_return Outcome::limit(Error(
      "max_steps",
      fmt::format("The turn used all its {} model calls. Raise max_steps, or send another intent to go on.",
                  turn.spec().max_steps)));
}

std::string NativeEngine::request_body(History& history, const ModelSettings& settings) const {
  return fmt::format(R"({{"model":{},"max_tokens":{},"stream":true,{},"messages":{}}})",
                     to_text(settings.name), settings.max_tokens, prompt_fields_,
                     history.messages_for_request());
}

}  // namespace glovebox::agent

#include "glovebox/agent/engine/turn_context.hpp"

#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/journal.hpp"
#include "glovebox/common/tool_definitions.hpp"

namespace glovebox::agent {

TurnContext::TurnContext(TurnSpec spec, std::stop_token stop, GatewayLink& gateway, History& history,
                         mcp::Client& tools, TurnRules rules)
    : spec_(std::move(spec)),
      stop_(std::move(stop)),
      gateway_(gateway),
      history_(history),
      tools_(tools),
      rules_(std::move(rules)) {}

void TurnContext::record(const Json& entry) {
  history_.apply(entry);
  gateway_.send({{"type", door::from_agent::kJournal}, {"entry", entry}});
}

void TurnContext::write(const std::string& text) {
  if (text.empty()) return;
  send_event("text", {{"delta", text}});
  if (spec_.voice && spec_.output_schema.is_null()) say(speech_.feed(text));
}

void TurnContext::end_text() {
  retries_ = 0;
  say(speech_.finish());
}

void TurnContext::announce_retry(const std::string& reason) {
  speech_ = {};
  send_event("retry", {{"attempt", ++retries_}, {"reason", reason}});
}

Task<std::optional<mcp::ToolResult>> TurnContext::act(std::string call_id, std::string name, Json input,
                                                      std::string if_failed) {
  if (stopped()) co_return std::nullopt;
  const Json shown = rules_.mask.in_json(input);
  Json request = {{"type", door::from_agent::kCall}, {"call_id", call_id}, {"name", name}, {"input", shown}};
  const bool acknowledged = co_await gateway_.request_call(std::move(request));
  if (!acknowledged) co_return std::nullopt;
  history_.apply(journal::call(call_id, name, shown));

  mcp::ToolResult result = mcp::ToolResult::failure("Not run: the turn was stopped.");
  if (watcher_ != nullptr) co_await watcher_->before_call(name, shown);
  if (!stopped()) result = co_await prepare(name, std::move(input));
  if (watcher_ != nullptr) watcher_->after_call(result);
  // Before the result, so that a turn which goes on from that finds the cookies and the page that go with it.
  if (changes_browser(name)) co_await gateway_.save_state();
  if (result.is_error && !if_failed.empty())
    result = mcp::ToolResult::failure(result.text() + "\n" + if_failed);
  history_.apply(journal::result(call_id, result));
  gateway_.send({{"type", door::from_agent::kResult}, {"call_id", call_id}, {"result", result.to_json()}});
  co_return result;
}

Task<mcp::ToolResult> TurnContext::prepare(std::string name, Json input) {
  if (withholds(name)) co_return mcp::ToolResult::failure(string_member(rules_.withheld, name));
  mcp::ToolResult result;
  try {
    result = co_await tools_.call_tool(std::move(name), std::move(input), stop_);
  } catch (const Error& unknown_tool) {
    result = mcp::ToolResult::failure(unknown_tool.message());
  }
  for (Json& block : result.content) {
    if (block.contains("text")) block["text"] = rules_.mask.in_json(std::move(block["text"]));
  }
  result.structured = rules_.mask.in_json(std::move(result.structured));
  co_return result;
}

void TurnContext::send_event(std::string_view name, Json data) {
  gateway_.send({{"type", door::from_agent::kEvent}, {"name", name}, {"data", std::move(data)}});
}

void TurnContext::say(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) send_event("say", {{"text", sentence}});
}

}  // namespace glovebox::agent

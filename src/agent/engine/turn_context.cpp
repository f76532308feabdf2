#include "glovebox/agent/engine/turn_context.hpp"

#include "glovebox/base/ids.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/journal.hpp"
#include "glovebox/protocol/plain_password.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {

TurnContext::TurnContext(TurnSpec spec, std::stop_token stop, GatewayLink& gateway, Person& person,
                         History& history, mcp::Client& tools, TurnRules rules)
    : spec_(std::move(spec)),
      stop_(std::move(stop)),
      gateway_(gateway),
      person_(person),
      history_(history),
      tools_(tools),
      rules_(std::move(rules)) {}

void TurnContext::record(JournalEntry entry) {
  history_.apply(entry);
  gateway_.send(door::from_agent::Record{std::move(entry)});
}

void TurnContext::write(const std::string& text) {
  if (text.empty()) return;
  send_event(event::Text{text});
  if (spec_.voice && spec_.output_schema.is_null()) say(speech_.feed(text));
}

void TurnContext::end_text() {
  retries_ = 0;
  say(speech_.finish());
}

void TurnContext::announce_retry(const std::string& reason) {
  speech_ = {};
  send_event(event::Retry{++retries_, reason});
}

Task<std::optional<mcp::ToolResult>> TurnContext::act(std::string call_id, std::string name, Json input,
                                                      Remark remark) {
  co_await person_.wait_until_away(stop_);
  if (stopped()) co_return std::nullopt;
  const Json shown = without_plain_password(rules_.mask.in_json(input));
  const door::from_agent::Call request{call_id, name, shown};
  const bool acknowledged = co_await gateway_.request_call(request);
  if (!acknowledged) co_return std::nullopt;
  history_.apply(journal::Call{call_id, name, shown});
  open_call_id_ = call_id;

  co_await person_.wait_until_away(stop_);
  person_.set_acting(tool_has(name, &ToolSpec::runs_in_browser));
  const OnExit acted([this] { person_.set_acting(false); });
  mcp::ToolResult result = mcp::ToolResult::failure("Not run: the turn was stopped.");
  if (watcher_ != nullptr) co_await watcher_->before_call(name, shown);
  const bool is_models_call = history_.progress().has_asked_model;
  const bool uses_browser =
      tool_has(name, &ToolSpec::runs_in_browser) || tool_has(name, &ToolSpec::makes_actions);
  Notices* notices = uses_browser ? rules_.notices : nullptr;
  const std::string held_back = notices != nullptr ? notices->why_held_back(name, is_models_call) : "";
  if (!held_back.empty()) {
    result = mcp::ToolResult::failure(rules_.mask.in_text(held_back));
  } else if (!stopped()) {
    result = co_await run_planned(name, std::move(input));
  }
  if (watcher_ != nullptr) watcher_->after_call(result);
  const bool changes_browser = tool_has(name, &ToolSpec::changes_browser);
  // Before the result, so that a turn which goes on from that finds the cookies and the page that go with it.
  if (changes_browser) co_await gateway_.save_state();
  if (const std::string added = remark ? remark(result) : ""; !added.empty())
    result.content.at(0)["text"] = string_member(result.content.at(0), "text") + "\n" + added;
  // Nobody reads the results of direct or recorded steps, so their turn's outcome tells instead.
  const bool tells = notices != nullptr && (is_models_call || !spec_.tool.empty());
  if (tells) notices->add_to(result, is_models_call, rules_.mask);
  history_.apply(journal::Result{call_id, result});
  door::from_agent::Result answer{call_id, result};
  if (changes_browser) co_await add_screenshot(answer);
  gateway_.send(std::move(answer));
  if (tells) notices->note_delivered();
  co_return result;
}

// The script is not the caller. So a loss that holds an action back holds back the next too, until the
// script's own result has told of it.
Task<std::optional<mcp::ToolResult>> TurnContext::act_for_script(std::string name, Json input,
                                                                 std::stop_token script_stop) {
  if (stopped() || script_stop.stop_requested()) co_return std::nullopt;
  const std::string call_id = new_id("call");
  const Json shown = without_plain_password(rules_.mask.in_json(input));
  const door::from_agent::Call request{call_id, name, shown, open_call_id_};
  const bool acknowledged = co_await gateway_.request_call(request);
  if (!acknowledged) co_return std::nullopt;

  mcp::ToolResult result = mcp::ToolResult::failure("Not run: the script was stopped.");
  door::from_agent::Result answer{call_id, result};
  if (!stopped() && !script_stop.stop_requested()) {
    person_.set_acting(true);
    const OnExit acted([this] { person_.set_acting(false); });
    if (watcher_ != nullptr) watcher_->script_acts(name, input);
    const bool is_models_call = history_.progress().has_asked_model;
    const std::string held_back =
        rules_.notices != nullptr ? rules_.notices->why_held_back(name, is_models_call) : "";
    result = mcp::ToolResult::failure(rules_.mask.in_text(held_back));
    const std::stop_token stop = tool_has(name, &ToolSpec::yields_to_takeover) ? script_stop : stop_;
    if (held_back.empty()) result = co_await call_tool(name, std::move(input), stop);
    answer.result = mcp::ToolResult::success(result.text());
    answer.result.is_error = result.is_error;
    if (const std::string picture = result.content.size() > 1 ? string_member(result.content[1], "data") : "";
        !picture.empty() && picture.size() <= door::kMaxPictureBytes)
      answer.screenshot = picture;
    if (tool_has(name, &ToolSpec::changes_browser)) {
      co_await gateway_.save_state();
      co_await add_screenshot(answer);
    }
  }
  gateway_.send(std::move(answer));
  co_return result;
}

// A call that was chosen before a person used the browser could repeat or undo what they did. A caller's own
// steps still run.
Task<mcp::ToolResult> TurnContext::run_planned(std::string name, Json input) {
  const bool is_planned = spec_.tool.empty() && (history_.progress().has_asked_model || spec_.replay);
  mcp::ToolResult result = mcp::ToolResult::failure("Not done: the page may have changed since you saw it.");
  if (!is_planned || !person_.has_news()) result = co_await run_tool(std::move(name), std::move(input));
  if (!is_planned || !person_.has_news() || stopped()) co_return result;
  const std::string news = person_.take_news();
  const mcp::ToolResult page = co_await run_tool("browser_snapshot", Json::object());
  result.content.at(0)["text"] = result.text() + "\n" + news + page.text();
  co_return result;
}

Task<> TurnContext::add_screenshot(door::from_agent::Result& answer) {
  if (!spec_.screenshots || stopped()) co_return;
  const mcp::ToolResult taken = co_await run_tool("browser_screenshot", Json::object());
  std::string picture = taken.is_error ? "" : string_member(taken.content.back(), "data");
  if (!picture.empty() && picture.size() <= door::kMaxPictureBytes) answer.screenshot = std::move(picture);
}

Task<mcp::ToolResult> TurnContext::prepare(std::string name, Json input) {
  co_await person_.wait_until_away(stop_);
  person_.set_acting(true);
  const OnExit acted([this] { person_.set_acting(false); });
  co_return co_await run_tool(std::move(name), std::move(input));
}

Task<mcp::ToolResult> TurnContext::run_tool(std::string name, Json input) {
  if (!tool_has(name, &ToolSpec::yields_to_takeover))
    co_return co_await call_tool(std::move(name), std::move(input), stop_);
  for (;;) {
    std::stop_source cut_short;
    const auto cut = [&cut_short] { cut_short.request_stop(); };
    const std::stop_callback at_stop(stop_, cut);
    const std::stop_callback at_arrival(person_.arrival(), cut);
    mcp::ToolResult result = co_await call_tool(name, input, cut_short.get_token());
    if (!cut_short.stop_requested() || stopped()) co_return result;
    co_await person_.wait_until_away(stop_);
  }
}

Task<mcp::ToolResult> TurnContext::call_tool(std::string name, Json input, std::stop_token stop) {
  if (withholds(name)) co_return mcp::ToolResult::failure(rules_.withheld.at(name));
  mcp::ToolResult result;
  try {
    result = co_await tools_.call_tool(std::move(name), std::move(input), stop);
  } catch (const Error& unknown_tool) {
    result = mcp::ToolResult::failure(unknown_tool.message());
  }
  for (Json& block : result.content) {
    if (block.contains("text")) block["text"] = rules_.mask.in_json(std::move(block["text"]));
  }
  result.structured = rules_.mask.in_json(std::move(result.structured));
  co_return result;
}

void TurnContext::say(const std::vector<std::string>& sentences) {
  for (const std::string& sentence : sentences) send_event(event::Say{sentence});
}

}  // namespace glovebox::agent

#include "agent/session/script_tool.hpp"

#include "glovebox/base/text.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/shell_messages.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

// A script that ended well has printed what matters. After one that failed, the model must find its place.
constexpr std::size_t kChangesAfterSuccess = 2000;
constexpr std::size_t kChangesAfterFailure = 5000;

// One script's actions. A takeover ends it for good, as it was written for the page as it was before.
class ScriptActions {
 public:
  ScriptActions(TurnContext& turn, const SessionGuard& guard) : turn_(turn), guard_(guard) {}

  Task<door::shell::Answer> carry_out(door::shell::Action action) {
    door::shell::Answer answer{.text = "There is no browser tool " + quote(action.tool) + ".",
                               .is_error = true};
    if (!tool_has(action.tool, &ToolSpec::runs_in_browser)) co_return answer;
    const Duration waited = guard_.time_waited();
    auto result = co_await turn_.act_for_script(action.tool, std::move(action.arguments), stop_.get_token());
    answer.waited_s = to_seconds(guard_.time_waited() - waited);
    if (!result || stop_.stop_requested()) {
      answer.stop = turn_.stopped() ? "The turn was stopped." : "A person took over the browser.";
      co_return answer;
    }
    answer.text = result->text();
    answer.is_error = result->is_error;
    answer.data = std::move(result->structured);
    const Json& last = result->content.back();
    if (member(last, "type") == "image") {
      pictures_ = Json(result->content.begin() + 1, result->content.end());
      ++screenshots_;
    }
    co_return answer;
  }

  // Of its last screenshot, which a script cannot look at.
  [[nodiscard]] const Json& pictures() const { return pictures_; }
  [[nodiscard]] int screenshots() const { return screenshots_; }

 private:
  TurnContext& turn_;
  const SessionGuard& guard_;
  Json pictures_ = Json::array();
  int screenshots_ = 0;
  std::stop_source stop_;
  std::function<void()> end_ = [this] { stop_.request_stop(); };
  std::stop_callback<std::function<void()>> at_stop_{turn_.stop(), end_};
  std::stop_callback<std::function<void()>> at_arrival_{turn_.person().arrival(), end_};
};

Task<mcp::ToolResult> follow_script(net::WebSocket gateway, ScriptActions& actions) {
  for (;;) {
    const auto text = co_await gateway.read();
    if (!text)
      co_return mcp::ToolResult::failure("The outcome is unknown: the connection to the script was lost.");
    door::shell::ScriptMessage message = door::shell::parse_script_message(*text);
    if (auto* ended = std::get_if<door::shell::ScriptEnded>(&message)) co_return std::move(ended->result);
    door::shell::Answer answer =
        co_await actions.carry_out(std::get<door::shell::Action>(std::move(message)));
    gateway.send(door::shell::encode_order(std::move(answer)));
  }
}

}  // namespace

Task<mcp::ToolResult> serve_script(TurnContext& turn, DoorClient& door, Browser& browser,
                                   const SessionGuard& guard) {
  ScriptActions actions(turn, guard);
  const net::WebSocket gateway = co_await door.open_socket(std::string(door::kOpenScriptPath));
  const OnExit closed([gateway] { gateway.close(); });
  browser.begin_script();
  mcp::ToolResult result = co_await follow_script(gateway, actions);
  const std::string changes =
      browser.end_script(result.is_error ? kChangesAfterFailure : kChangesAfterSuccess);

  std::string text = result.text();
  if (actions.screenshots() > 1) text += "\nOnly its last screenshot is shown.";
  if (!trim(changes).empty()) text.append("\n").append(trim(changes));
  if (const std::string printed = string_member(result.structured, "stdout"); !printed.empty()) {
    const bool is_cut = member(result.structured, "stdout_truncated") == true;
    text += (is_cut ? "\nIt printed (cut at 12,000 bytes: write more to a file):\n" : "\nIt printed:\n") +
            printed;
  }
  result.content.at(0)["text"] = text;
  result.content.insert(result.content.end(), actions.pictures().begin(), actions.pictures().end());
  // A model goes on only with the page as the person has left it.
  if (turn.spec().tool.empty()) co_await turn.person().wait_until_away(turn.stop());
  co_return result;
}

}  // namespace glovebox::agent

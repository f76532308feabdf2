#include "agent.hpp"

#include <fmt/format.h>
#include <spdlog/spdlog.h>

#include <algorithm>

#include "glovebox/agent/engine/claude_code_engine.hpp"
#include "glovebox/agent/engine/direct_engine.hpp"
#include "glovebox/agent/engine/native_engine.hpp"
#include "glovebox/common/door_protocol.hpp"
#include "glovebox/common/ids.hpp"
#include "glovebox/common/journal.hpp"
#include "glovebox/common/text.hpp"
#include "glovebox/common/tool_definitions.hpp"
#include "workspace_tools.hpp"

namespace glovebox::agent {
namespace {

// Well under the control socket's limit for one message.
constexpr std::size_t kMaxStateBytes = net::WebSocket::kMaxMessageBytes / 2;

}  // namespace

Agent::Agent(Executor executor, net::WebSocket control, Browser& browser, SessionGuard& guard,
             DoorClient& door_client, DoorAddress door)
    : executor_(std::move(executor)),
      control_(std::move(control)),
      browser_(browser),
      guard_(guard),
      model_(*http_, std::move(door)) {
  guard_.set_approver([this](std::string summary) { return request_approval(std::move(summary)); });
  browser_.register_tools(tool_server_);
  register_workspace_tools(tool_server_, door_client, guard_);
  register_engine_tools(tool_server_);
}

Task<> Agent::serve() {
  co_await tools_.initialize();
  tool_list_ = co_await tools_.list_tools();
  send({{"type", door::from_agent::kReady}, {"protocol", door::kProtocolVersion}});
  spawn(executor_, carry_out_orders());
  for (;;) {
    const auto text = co_await control_.read();
    if (!text) co_return;
    Json message = parse_json(*text, door::kMaxMessageDepth);
    const std::string type = string_member(message, "type");
    if (message.contains(door::kRelayed)) {
      browser_.take_relayed(member(message, door::kRelayed));
    } else if (type == door::to_agent::kAck) {
      acknowledgement_ = member(message, "granted") == true;
    } else if (type == door::to_agent::kVerdict) {
      verdict_ = string_member(message, "verdict");
    } else if (type == door::to_agent::kCancel) {
      turn_stop_.request_stop();
    } else {
      // The gateway sends a turn only after the last one finished, so a cancel is always for the newest.
      if (type == door::to_agent::kTurn) turn_stop_ = std::stop_source();
      orders_.push_back(std::move(message));
    }
    arrived_.notify();
  }
}

void Agent::send(const Json& message) {
  control_.send(to_text(message));
}

Task<bool> Agent::request_call(Json message) {
  acknowledgement_.reset();
  send(message);
  while (!acknowledgement_) co_await arrived_.wait();
  co_return acknowledgement_.value_or(false);
}

Task<std::string> Agent::request_approval(std::string summary) {
  verdict_.clear();
  send({{"type", door::from_agent::kApproval}, {"summary", std::move(summary)}});
  while (verdict_.empty()) co_await arrived_.wait();
  co_return verdict_;
}

Task<> Agent::carry_out_orders() {
  const OnExit broken([control = control_] { control.close(); });
  for (;;) {
    while (orders_.empty()) co_await arrived_.wait();
    Json order = std::move(orders_.front());
    orders_.pop_front();
    const std::string type = string_member(order, "type");
    if (type == door::to_agent::kJournal) {
      history_.apply(member(order, "entry"));
    } else if (type == door::to_agent::kAttach) {
      co_await attach(std::move(order));
    } else if (type == door::to_agent::kTurn) {
      co_await run_turn(std::move(order), turn_stop_.get_token());
    } else if (type == door::to_agent::kSave) {
      co_await save_state();
      send({{"type", door::from_agent::kSaved}});
    }
  }
}

Task<> Agent::attach(Json order) {
  instructions_ = string_member(order, "instructions");
  saved_state_ = member(order, "state");
  if (!history_.messages().empty()) restore_note_ = browser_.restart_note();
  if (member(order, "state_is_lost") == true)
    restore_note_ += "Its pages, cookies and storage could not be restored.";
  if (saved_state_.is_null()) co_return;
  try {
    restore_note_ += co_await browser_.restore_state(saved_state_);
  } catch (const std::exception& problem) {
    restore_note_ +=
        fmt::format("Its pages, cookies and storage could not all be restored: {}", problem.what());
  }
}

Task<> Agent::run_turn(Json order, std::stop_token stop) {
  guard_.apply(member(order, "rules"));
  const TurnRules rules{guard_.mask(), member(member(order, "rules"), "withheld")};
  TurnContext turn(member(order, "spec").get<TurnSpec>(), std::move(stop), *this, history_, tools_, rules);
  turn.record(journal::intent(masked(turn.spec(), guard_.mask())));
  Outcome outcome;
  try {
    if (turn.spec().tool.empty()) {
      outcome = co_await run_intent(turn, member(order, "model"));
    } else {
      outcome = co_await run_tool(turn);
    }
  } catch (const Error& problem) {
    const Error shown(problem.code(), guard_.mask().in_text(problem.message()));
    outcome = problem.code() == "context_full" ? Outcome::limit(shown) : Outcome::failed(shown);
  } catch (const std::exception& surprise) {
    outcome = Outcome::failed(Error("internal", fmt::format("The agent failed: {}", surprise.what())));
  }
  if (!is_workspace_tool(turn.spec().tool)) co_await save_state();
  send({{"type", door::from_agent::kFinish}, {"outcome", outcome}});
}

Task<Outcome> Agent::run_tool(TurnContext& turn) {
  const std::string& name = turn.spec().tool;
  std::vector<std::string> names;
  for (const mcp::Tool& tool : defined_tools()) {
    if (tool.name.starts_with("browser_") || is_workspace_tool(tool.name)) names.push_back(tool.name);
  }
  if (std::ranges::count(names, name) == 0) {
    throw Error("not_found",
                fmt::format("There is no tool {}. The tools are: {}.", quote(name), fmt::join(names, ", ")));
  }
  const auto result = co_await turn.act(new_id("call"), name, turn.spec().arguments);
  if (!result) throw Error("step_failed", "The call was not allowed to run.");
  if (result->is_error) throw Error("step_failed", result->text());
  co_return Outcome::completed(result->text());
}

Task<Outcome> Agent::run_intent(TurnContext& turn, const Json& model) {
  if (!turn.spec().url.empty()) {
    guard_.set_exempt(true);
    const OnExit guarded_again([this] { guard_.set_exempt(false); });
    Json arguments = {{"url", turn.spec().url}};
    const mcp::ToolResult opened = co_await turn.prepare("browser_navigate", std::move(arguments));
    if (opened.is_error) throw Error("navigation_failed", opened.text());
  }
  DirectRun direct;
  if (turn.spec().direct) direct = co_await run_direct(turn, browser_);
  // Only a model can give an output.
  if (direct.outcome && (direct.outcome->error || turn.spec().output_schema.is_null()))
    co_return std::move(*direct.outcome);

  if (const std::string missing = string_member(model, "missing_key"); !missing.empty()) {
    throw Error("no_model_key", std::string(trim(direct.why_model + " " + missing)));
  }
  Briefing briefing{.max_retries = static_cast<int>(integer_member(model, "max_retries")),
                    .tools = Json::array(),
                    .instructions = instructions_,
                    .standing_note = guard_.describe_secrets(),
                    .restart_note = guard_.mask().in_text(std::exchange(restore_note_, {}))};
  for (const Json& choice : member(model, "choices")) {
    briefing.models.push_back({string_member(choice, "name"), integer_member(choice, "max_tokens"),
                               integer_member(choice, "context_tokens")});
  }
  std::copy_if(tool_list_.begin(), tool_list_.end(), std::back_inserter(briefing.tools),
               [&turn](const Json& tool) { return !turn.withholds(string_member(tool, "name")); });
  Conversation conversation(turn, model_, std::move(briefing));
  if (member(model, "engine") == "claude-code") {
    const char* given = std::getenv(door::kClaudeCodeVariable);
    const std::filesystem::path program = given == nullptr ? "" : given;
    co_await run_claude_code_engine(conversation, program);
  } else {
    co_await run_native_engine(conversation);
  }
  co_return conversation.outcome().value_or(Outcome::cancelled("The turn was stopped."));
}

Task<> Agent::save_state() {
  try {
    Json state = co_await browser_.save_state();
    if (state == saved_state_) co_return;
    saved_state_ = std::move(state);
    std::string message = to_text({{"type", door::from_agent::kState}, {"state", saved_state_}});
    if (message.size() > kMaxStateBytes)
      throw Error("too_large", fmt::format("it is over {} bytes", kMaxStateBytes));
    control_.send(std::move(message));
  } catch (const std::exception& problem) {
    spdlog::warn("the browser's state was not saved: {}", problem.what());
  }
}

}  // namespace glovebox::agent

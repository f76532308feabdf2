#include "agent/session/agent.hpp"

#include <malloc.h>

#include "agent/session/turn_runner.hpp"
#include "agent/session/workspace_tools.hpp"
#include "glovebox/protocol/door.hpp"
#include "glovebox/protocol/tools.hpp"

namespace glovebox::agent {
namespace {

namespace from_agent = door::from_agent;
namespace to_agent = door::to_agent;

constexpr auto kTrimDelay = std::chrono::milliseconds(100);

}  // namespace

Agent::Agent(Executor executor, net::WebSocket control, Browser& browser, SessionGuard& guard,
             DoorClient& door_client, DoorAddress door)
    : executor_(std::move(executor)),
      control_(std::move(control)),
      browser_(browser),
      guard_(guard),
      door_client_(door_client),
      frames_(executor_, browser.screen(), [this](from_agent::Live message) { send(std::move(message)); }),
      takeover_(executor_, browser.screen(), guard, [this] { send(from_agent::Yielded()); }),
      state_(executor_, browser, guard, takeover_, notices_,
             [this](Json late) { send(from_agent::State{std::move(late)}); }),
      model_(std::move(door)) {
  guard_.set_approver([this](std::string summary) { return request_approval(std::move(summary)); });
  browser_.register_tools(tool_server_);
  const CurrentTurn turn = [this]() -> TurnContext& { return *turn_; };
  register_workspace_tools(tool_server_, door_client, guard_, browser_, turn);
  register_conversation_tools(tool_server_, turn, browser_.inspector());
}

Task<> Agent::prepare() {
  co_await tools_.initialize();
  tool_list_ = co_await tools_.list_tools();
}

Task<> Agent::serve(std::vector<door::ToAgent> first_messages) {
  spawn(executor_, carry_out_orders());
  for (door::ToAgent& message : first_messages) hear(std::move(message));
  for (;;) {
    const auto text = co_await control_.read();
    if (!text) co_return;
    hear(door::parse_to_agent(*text));
  }
}

void Agent::hear(door::ToAgent message) {
  std::visit([this](auto& known) { take(std::move(known)); }, message);
  update_idleness();
  arrived_.notify();
}

void Agent::update_idleness() {
  browser_.set_idle(!is_carrying_out_ && orders_.empty() && guests_ == 0 && !frames_.is_watched() &&
                    !takeover_.arrival().stop_requested());
}

void Agent::take(to_agent::Control message) {
  const Overloaded handle{
      // These come only between turns. They skip the queue, so that they are read while the pages load.
      [this](to_agent::Journal& journal) {
        for (const JournalEntry& entry : journal.entries) history_.apply(entry);
      },
      [this](to_agent::Ack& ack) { acknowledgement_ = ack.granted; },
      [this](to_agent::Answer& answer) { verdict_ = answer.verdict; },
      [this](to_agent::UserReply& reply) {
        guard_.apply(reply.rules);
        user_reply_ = std::move(reply.result);
      },
      [this](to_agent::Cancel&) { turn_stop_.request_stop(); },
      [this](to_agent::TakeOver&) { takeover_.begin(); },
      [this](to_agent::HandBack& order) {
        takeover_.end();
        orders_.emplace_back(order);
      },
      // The gateway sends a turn only after the last one finished, so a cancel is always for the newest.
      [this](to_agent::Turn& order) {
        turn_stop_ = std::stop_source();
        orders_.emplace_back(std::move(order));
      },
      [this](to_agent::Attach& order) { orders_.emplace_back(std::move(order)); },
      [this](to_agent::Save& order) { orders_.emplace_back(order); }};
  std::visit(handle, message);
}

void Agent::take(to_agent::Live message) {
  const Overloaded handle{[this](to_agent::NextFrame&) { frames_.ask_for_frame(); },
                          [this](to_agent::Unwatched&) { frames_.stop(); },
                          [this](to_agent::Lend& order) { spawn(executor_, lend_browser(std::move(order))); },
                          [this](to_agent::Input& given) {
                            takeover_.give_input(std::move(given.input));
                            if (takeover_.has_unmasked_input()) state_.note_person();
                          }};
  std::visit(handle, message);
}

void Agent::send(door::FromAgent message) {
  control_.send(door::encode_from_agent(std::move(message)));
}

Task<bool> Agent::request_call(from_agent::Call call) {
  acknowledgement_.reset();
  if (tool_has(call.name, &ToolSpec::changes_browser)) state_.note_action();
  send(std::move(call));
  while (!acknowledgement_) co_await arrived_.wait();
  co_return acknowledgement_.value_or(false);
}

Task<Verdict> Agent::request_approval(std::string summary) {
  verdict_.reset();
  send(from_agent::AskApproval{std::move(summary)});
  const bool had_news = takeover_.has_news();
  takeover_.set_acting(false);
  while (!verdict_) co_await arrived_.wait();
  co_await takeover_.wait_until_away(turn_stop_.get_token());
  takeover_.set_acting(true);
  const Verdict verdict = verdict_.value_or(Verdict::kDenied);
  // A yes holds only for the page as it was when the question was put.
  const bool person_came = takeover_.arrival().stop_requested() || (takeover_.has_news() && !had_news);
  if (verdict == Verdict::kApproved && person_came)
    throw Error(ErrorCode::kRefused, "Not done: a person used the browser while the approval was waiting.");
  co_return verdict;
}

Task<mcp::ToolResult> Agent::ask_user(AskedQuestion question) {
  user_reply_.reset();
  send(from_agent::AskUser{std::move(question)});
  while (!user_reply_) co_await arrived_.wait();
  co_return user_reply_.value_or(mcp::ToolResult());
}

Task<> Agent::carry_out_orders() {
  const OnExit broken([control = control_] { control.close(); });
  const auto begin = [this](auto& order) { return carry_out(std::move(order)); };
  for (;;) {
    while (orders_.empty()) co_await arrived_.wait();
    Task<> work = std::visit(begin, orders_.front());
    orders_.pop_front();
    is_carrying_out_ = true;
    co_await std::move(work);
    is_carrying_out_ = false;
    update_idleness();
  }
}

Task<> Agent::carry_out(to_agent::Attach order) {
  instructions_ = std::move(order.instructions);
  co_await state_.restore(std::move(order));
  takeover_.set_acting(false);
  is_restored_ = true;
  arrived_.notify();
}

Task<> Agent::lend_browser(to_agent::Lend order) {
  ++guests_;
  const OnExit gone([this] {
    --guests_;
    update_idleness();
  });
  while (!is_restored_) co_await arrived_.wait();
  const net::WebSocket client =
      co_await door_client_.open_socket(std::string(door::kCallBackPath) + order.call_back_id);
  const OnExit closed([client] { client.close(); });
  co_await browser_.lend(client);
}

Task<> Agent::carry_out(to_agent::Turn order) {
  if (!std::exchange(has_had_turn_, true) &&
      (!history_.messages().empty() || history_.progress().has_started_work)) {
    restore_note_ = browser_.restart_note();
    if (!browser_.keeps_pages()) notices_.note_restart(restore_note_);
  }
  guard_.apply(order.rules);
  const TurnRules rules{guard_.mask(), std::move(order.rules.withheld), order.resumes, &notices_};
  TurnContext turn(std::move(order.spec), turn_stop_.get_token(), *this, takeover_, history_, tools_, rules);
  turn_ = &turn;
  const OnExit over([this] { turn_ = nullptr; });
  TurnRunner runner(
      turn,
      {*this, door_client_, browser_, guard_, model_, tool_list_, instructions_, restore_note_, notices_},
      std::move(order.model), std::move(order.today));
  Outcome outcome = co_await runner.run();
  // A lone call needs no save here: each action that changes the browser has saved.
  const std::string& tool = turn.spec().tool;
  if (!tool_has(tool, &ToolSpec::runs_in_gateway) && !tool_has(tool, &ToolSpec::changes_browser)) {
    co_await save_state();
  } else if (Json told = state_.changed_notices(); !told.is_null()) {
    send(from_agent::State{std::move(told)});
  }
  send(from_agent::Finish{std::move(outcome)});
  // Most sessions are idle most of the time, so the turn's memory goes back to the system.
  trim_timer_.set(after(kTrimDelay), [] { ::malloc_trim(0); });
}

Task<> Agent::carry_out(to_agent::Save /*order*/) {
  co_await save_state();
  co_await state_.wait_until_sent();
  send(from_agent::Saved());
}

// If the person has taken over again meanwhile, this answers at once, and the next hand-back saves the state.
Task<> Agent::carry_out(to_agent::HandBack /*order*/) {
  co_await takeover_.wait_until_away(takeover_.arrival());
  Json state = co_await state_.changes();
  from_agent::HandedBack answer;
  if (!state.is_null()) answer.state.emplace(std::move(state));
  send(std::move(answer));
}

Task<> Agent::save_state() {
  Json state = co_await state_.changes();
  if (!state.is_null()) send(from_agent::State{std::move(state)});
}

}  // namespace glovebox::agent
